title: Three ways to lose a pod
summary: Delete a pod, crash another and relabel a third. The app recovers each time, but not in the same way.
track: apply
order: 3
minutes: 12
level: beginner
needs: [curl]
setup: |
  kubectl apply -f web.yaml
  kubectl rollout status deployment/web
let:
  web: pods("default", "app=web")
  ready: readyPods("default", "app=web")
  restarted: web.filter(p, p.status.?containerStatuses.orValue([]).exists(c, c.restartCount > 0))
  strays: pods("default", "").filter(p, size(p.metadata.?ownerReferences.orValue([])) == 0)
  created: >-
    recent.filter(e, e.stage == "store" && e.outcome == "ok" && e.verb == "create" && e.object.kind == "Pod" && e.actor == "replicaset-controller")
