title: The pod that no node will take
summary: There is room everywhere, and a gateway still has no node. Read each refusal, and answer it.
track: pending
order: 3
minutes: 20
level: intermediate
setup: |
  kubectl label node node-3 network=edge
  kubectl taint node node-3 dedicated=edge:NoSchedule
  kubectl apply -f trial.yaml -f files/cache.yaml
  kubectl rollout status -n trials deployment/demo-page
  kubectl rollout status deployment/cache
  kubectl cordon node-3
  kubectl apply -f files/gateway.yaml
let:
  edge: get("Node", "", "node-3")
  gateway: pods("default", "app=gateway")
  template: get("Deployment", "default", "gateway").spec.template.spec
  attempts: trace.filter(e, e.stage == "schedule" && e.object.name.startsWith("gateway-"))
  # The set-up's own attempts are not in the trace, so the first pod's message stands in.
  told: >-
    cel.bind(m, pods("default", "app=gateway").map(p, p.status.?conditions.orValue([]).map(c, c.?message.orValue("")).join(" ")).join(" "),
    m == "" ? "none yet" :
    m.contains("were unschedulable") ? "NodeUnschedulable" :
    m.contains("4 node(s) had untolerated") ? "TaintToleration" :
    m.contains("free ports") ? "NodePorts" :
    m.contains("pod affinity rules") ? "InterPodAffinity" : "NodeAffinity")
  # The filter at which the present pod stops on node-3, or where it has been placed.
  verdict: >-
    cel.bind(mine, pods("default", "app=gateway"),
    cel.bind(tries, trace.filter(e, e.stage == "schedule" && mine.exists(p, p.metadata.uid == e.object.uid)),
    size(mine) == 0 ? "there is no pod of gateway" :
    mine.exists(p, p.spec.?nodeName.orValue("node-3") != "node-3") ? "gateway is on another node" :
    mine.exists(p, has(p.spec.nodeName)) ? "placed" :
    size(tries) == 0 ? told :
    tries[size(tries) - 1].placement.nodes.filter(n, n.name == "node-3")[0].?plugin.orValue("none yet")))
  # A new taint does not have a waiting pod tried again, so its verdict can be stale.
  tolerated: >-
    edge.spec.?taints.orValue([]).all(t, t.effect == "PreferNoSchedule" || t.key.startsWith("node.kubernetes.io/") ||
    template.?tolerations.orValue([]).exists(o, o.?key.orValue(t.key) == t.key))
  blanket: >-
    get("Deployment", "default", "gateway").spec.template.spec.?tolerations.orValue([]).exists(t, !has(t.key))
  reserved: >-
    get("Node", "", "node-3").spec.?taints.orValue([]).exists(t, !t.key.startsWith("node.kubernetes.io/") && t.effect != "PreferNoSchedule")
  wantsPort: >-
    get("Deployment", "default", "gateway").spec.template.spec.containers.exists(c, c.?ports.orValue([]).exists(p, p.?hostPort.orValue(0) == 80))
