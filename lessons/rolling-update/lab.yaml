title: A release under traffic
summary: Replace every pod while users keep calling. Then ship a bad version, and see how far it gets.
track: apply
order: 4
minutes: 15
level: beginner
needs: [curl]
setup: |
  kubectl apply -f v1.yaml -f service.yaml
  kubectl rollout status deployment/web
  playground traffic start web
let:
  web: get("Deployment", "default", "web")
  ready: readyPods("default", "app=web")
  sets: objects("ReplicaSet", "default", "app=web")
  v2: pods("default", "app=web").filter(p, p.spec.containers[0].?env.orValue([]).exists(e, e.?value.orValue("") == "v2"))
  v3: pods("default", "app=web").filter(p, p.spec.containers[0].?env.orValue([]).exists(e, e.?value.orValue("") == "v3"))
  reports: history("Deployment", "default", "web").map(d, d.status)
  listening: >-
    cel.bind(port, get("Service", "default", "web").spec.ports[0].targetPort,
    type(port) == string || ready.all(p, reaches(p, "http://" + p.status.podIP + ":" + string(port))))
