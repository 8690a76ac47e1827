title: Pending, and not a word
summary: A new pod waits, and nothing says why. Find out whose turn it is.
track: pending
order: 6
minutes: 15
level: intermediate
setup: |
  kubectl apply -f web.yaml
  kubectl rollout status deployment/web
  playground traffic start web
faults:
  - {name: stop, target: kube-scheduler, hidden: true}
let:
  web: pods("default", "app=web")
  ready: readyPods("default", "app=web")
  bindings: >-
    trace.filter(e, e.stage == "store" && e.outcome == "ok" && e.object.name.startsWith("web-") &&
    (e.subresource == "binding" || e.object.kind == "Binding" || e.verb == "create" && !e.?store.?created.orValue(false)))
  reports: get("Deployment", "default", "reports")
