title: Why is kubectl slow?
summary: Every command takes seconds, and every component is healthy. Find out where the time goes, and get it back.
track: front-door
order: 7
minutes: 15
level: advanced
setup: |
  kubectl apply -f web.yaml
  kubectl rollout status deployment/web
faults:
  - {name: flood, target: kube-apiserver, hidden: true}
let:
  flows: trace.filter(e, e.stage == "flowcontrol" && has(e.flow))
  mine: flows.filter(e, e.actor == "kubernetes-admin")
  controllers: flows.filter(e, e.actor == "replicaset-controller")
  noise: flows.filter(e, e.actor == "system:serviceaccount:playground-faults:noisy-client")
  # A request is traced when it ends, so the last few tell where the client is now.
  noisyLevels: noise.slice(math.greatest(0, size(noise) - 5), size(noise)).map(e, e.flow.level).distinct()
  schemas: objects("FlowSchema", "").filter(s, s.spec.priorityLevelConfiguration.name in noisyLevels)
