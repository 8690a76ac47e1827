title: A heartbeat is not health
summary: A node's container runtime hangs while its kubelet lives on. See how long the cluster takes to notice, and who tells it.
track: nodes
order: 4
minutes: 12
level: intermediate
needs: [curl]
setup: |
  kubectl apply -f web.yaml
  kubectl rollout status deployment/web
  playground traffic start web
let:
  ready: >-
    get("Node", "", "node-2").status.conditions.filter(c, c.type == "Ready")[0]
  renewed: >-
    timestamp(get("Lease", "kube-node-lease", "node-2").spec.renewTime)
  hung: >-
    trace.filter(e, e.stage == "fault" && e.summary.contains("container runtime"))
  noticed: >-
    trace.filter(e, e.stage == "kubelet" && e.message.startsWith("PLEG"))
  sentThere: >-
    recent.filter(e, e.stage == "schedule" && e.?placement.?node.orValue("") == "node-2")
  workers: >-
    objects("Node", "").filter(n, n.metadata.name.startsWith("node-") && condition(n, "Ready") == "True" &&
    !n.spec.?unschedulable.orValue(false))
