title: One pod on each node
summary: An app keeps its pods apart for safety. Release a new version of it, then spread a larger one.
track: pending
order: 4
minutes: 15
level: intermediate
setup: |
  kubectl apply -f files/web.yaml
  kubectl rollout status deployment/web
  playground traffic start web
let:
  web: get("Deployment", "default", "web")
  updated: >-
    pods("default", "app=web").filter(p, p.spec.containers.exists(c, c.?env.orValue([]).exists(v, v.name == "VERSION" && v.?value.orValue("") == "v2")))
  workers: objects("Node", "").filter(n, n.metadata.name.startsWith("node-"))
  # How many pods of web a rollout may take away at once.
  unavailable: >-
    cel.bind(d, get("Deployment", "default", "web"),
    d.spec.strategy.type == "Recreate" ? int(d.spec.replicas) :
    cel.bind(n, string(d.spec.strategy.rollingUpdate.maxUnavailable),
    n.endsWith("%") ? int(n.replace("%", "")) * int(d.spec.replicas) / 100 : int(n)))
  apart: >-
    get("Deployment", "default", "web").spec.template.spec.?affinity.?podAntiAffinity.?requiredDuringSchedulingIgnoredDuringExecution.orValue([])
  api: get("Deployment", "default", "api")
  apiNodes: readyPods("default", "app=api").map(p, p.spec.nodeName)
