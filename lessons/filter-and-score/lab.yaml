title: Which node, and why?
summary: Predict where a pod will land, then read the scheduler's own table.
track: pending
order: 1
minutes: 12
level: beginner
setup: |
  kubectl label node node-3 disk=ssd
  kubectl apply -f residents.yaml
  kubectl wait --for=condition=Ready -f residents.yaml --timeout=120s
let:
  web: readyPods("default", "app=web")
  cache: readyPods("default", "app=cache")
  placed: >-
    trace.filter(e, e.stage == "schedule" && e.outcome == "ok" && e.object.name.startsWith("web-"))
  cachePlaced: >-
    trace.filter(e, e.stage == "schedule" && e.outcome == "ok" && cache.exists(p, p.metadata.uid == e.object.uid))
  webTemplate: get("Deployment", "default", "web").spec.template.spec
  cacheTemplate: get("Deployment", "default", "cache").spec.template.spec
