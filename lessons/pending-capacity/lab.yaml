title: Is there room?
summary: Three workers are almost idle, and a new app needs two CPUs. Find out how the scheduler counts.
track: pending
order: 2
minutes: 12
level: beginner
setup: |
  kubectl apply -f reports.yaml
  kubectl rollout status deployment/reports
let:
  web: pods("default", "app=web")
  refusals: >-
    trace.filter(e, e.stage == "schedule" && e.outcome == "refused" && e.object.name.startsWith("web-"))
  webServing: >-
    readyPods("default", "app=web").filter(p, !p.spec.nodeName.startsWith("cp-") &&
    p.spec.containers.exists(c, quantity(c.resources.?requests.?cpu.orValue("0")) >= 1.0))
  reportsServing: >-
    readyPods("default", "app=reports").filter(p, !p.spec.nodeName.startsWith("cp-") &&
    p.spec.containers.exists(c, quantity(c.resources.?requests.?cpu.orValue("0")) >= 0.2))
