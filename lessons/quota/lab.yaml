title: Within budget
summary: Your team gets a namespace with a CPU quota. Move an app in, and release its next version.
track: front-door
order: 5
minutes: 12
level: intermediate
setup: |
  kubectl apply -f shop.yaml
  kubectl wait resourcequota/budget -n shop --for=jsonpath='{.status.used}' --timeout=90s
  until kubectl get serviceaccount default -n shop; do sleep 0.3; done
let:
  web: get("Deployment", "shop", "web")
  refusals: trace.filter(e, e.stage == "admit" && e.outcome == "refused" && e.object.kind == "Pod")
  overruns: refusals.filter(e, e.message.contains("exceeded quota"))
  budget: get("ResourceQuota", "shop", "budget").spec.hard["requests.cpu"]
  serving: >-
    readyPods("shop", "app=web").filter(p, quantity(p.spec.containers[0].resources.?requests.?cpu.orValue("0")) >= 0.2)
  updated: >-
    serving.filter(p, p.spec.containers[0].?env.orValue([]).exists(v, v.name == "VERSION" && v.?value.orValue("v1") != "v1"))
