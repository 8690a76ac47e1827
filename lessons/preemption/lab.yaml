title: Who gives way?
summary: The cluster is full, and its most important app has yet to start. Follow what priorities set off.
track: pending
order: 7
minutes: 15
level: intermediate
setup: |
  # Each app is sent to its own node by opening one worker at a time.
  kubectl cordon node-1 node-2
  kubectl apply -f batch.yaml
  kubectl rollout status deployment/batch
  kubectl uncordon node-2
  kubectl apply -f reports.yaml
  kubectl rollout status deployment/reports
  kubectl uncordon node-1
  kubectl apply -f web.yaml
  kubectl rollout status deployment/web
let:
  victims: >-
    trace.filter(e, e.stage == "store" && e.verb == "delete" && e.actor == "kube-scheduler" && e.object.kind == "Pod").map(e, e.object.name).distinct()
  serving: >-
    ["checkout", "web", "reports"].filter(a, readyPods("default", "app=" + a).exists(p, p.spec.nodeName.startsWith("node-") &&
    p.spec.containers.exists(c, quantity(c.resources.?requests.?cpu.orValue("0")) >= (a == "web" ? 1.5 : 1.8))))
  ranks: >-
    ["checkout", "web", "reports", "scan"].map(a, pods("default", "app=" + a).map(p, int(p.spec.?priority.orValue(0))))
