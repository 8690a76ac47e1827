title: The drain that never ends
summary: A node needs a new kernel, and its pods will not leave. Empty it without breaking the promises that hold them there.
track: nodes
order: 6
minutes: 14
level: intermediate
setup: |
  kubectl apply -f apps.yaml -f files/budgets.yaml
  kubectl rollout status deployment/web
  kubectl rollout status deployment/cache
  kubectl wait --for=jsonpath='{.status.phase}'=Running pods -l app=reports --timeout=60s
  kubectl wait --for=jsonpath='{.status.currentHealthy}'=3 pdb/web --timeout=60s
let:
  onNode: >-
    objects("Pod", "default").filter(p, p.spec.?nodeName.orValue("") == "node-2")
  cordoned: get("Node", "", "node-2").spec.?unschedulable.orValue(false)
  refusals: >-
    trace.filter(e, e.subresource == "eviction" && e.code == 429)
  fewest: >-
    math.least(history("Deployment", "default", "web").map(d, d.status.?readyReplicas.orValue(0)) +
    [size(readyPods("default", "app=web"))])
  budgets: objects("PodDisruptionBudget", "default")
