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
  spread: web.spec.template.spec.?topologySpreadConstraints.orValue([]).filter(c, c.whenUnsatisfiable == "DoNotSchedule")
  # Whether web's rules leave a node for one more pod, when each of three workers has an old one.
  # A spread over hosts allows only maxSkew on each, for as long as it counts the empty control plane.
  surges: >-
    cel.bind(pod, web.spec.template.spec,
    apart.all(t, "pod-template-hash" in t.?matchLabelKeys.orValue([])) &&
    spread.all(c, "pod-template-hash" in c.?matchLabelKeys.orValue([]) || c.maxSkew > 1 ||
    c.?minDomains.orValue(1) <= 3 && (c.topologyKey != "kubernetes.io/hostname" || c.?nodeTaintsPolicy.orValue("") == "Honor" ||
    c.?nodeAffinityPolicy.orValue("") != "Ignore" && (pod.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.hasValue() ||
    pod.?nodeSelector.orValue({}).exists(k, get("Node", "", "cp-1").metadata.labels[?k].orValue("-") != pod.nodeSelector[k])))))
  api: get("Deployment", "default", "api")
  apiNodes: readyPods("default", "app=api").map(p, p.spec.nodeName)
