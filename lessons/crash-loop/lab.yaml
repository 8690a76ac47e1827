title: Three crash loops
summary: Three apps show the same CrashLoopBackOff. Read how each one ended, and find out who ended it.
track: nodes
order: 3
minutes: 18
level: beginner
needs: [curl]
setup: |
  kubectl apply -f files/
let:
  api: pods("default", "app=api")
  cache: pods("default", "app=cache")
  search: pods("default", "app=search")
  exits: >-
    trace.filter(e, e.stage == "kubelet" && e.?kubelet.?step.orValue("") == "exit" && e.outcome == "failed")
  pauses: >-
    trace.filter(e, e.stage == "kubelet" && e.?kubelet.?step.orValue("") == "backoff" &&
    e.object.name.startsWith("api-") && e.message.startsWith("back-off ")).map(e, e.message.split(" ")[1])
  cacheLimit: >-
    quantity(get("Deployment", "default", "cache").spec.template.spec.containers[0].resources.?limits.?memory.orValue("0"))
