title: Locked out
summary: It worked on Friday, and nobody has changed anything. Today kubectl will not let you in.
track: front-door
order: 8
minutes: 12
level: intermediate
setup: |
  kubectl apply -f web.yaml
  kubectl rollout status deployment/web
  playground traffic start web
faults:
  - {name: expire-cert, target: admin, hidden: true}
let:
  ready: readyPods("default", "app=web")
  expired: faults.filter(f, f.startsWith("expire-cert ")).map(f, f.substring(f.lastIndexOf(" ") + 1))
  nodeReady: condition(get("Node", "", "node-2"), "Ready")
  turnedAway: trace.filter(e, e.stage == "authenticate" && e.code == 401 && e.client == "kubelet")
