title: What did I miss?
summary: Play a component that loses its connection. Catch up, fail to catch up, and see why that does no harm.
track: apply
order: 5
minutes: 15
level: intermediate
setup: |
  kubectl create configmap note --from-literal=text=hello
  kubectl apply -f web.yaml
  kubectl rollout status deployment/web
let:
  note: get("ConfigMap", "default", "note")
  web: get("Deployment", "default", "web")
  received: file("~/lab/received")
  position: file("~/lab/position").trim()
  writes: recent.filter(e, e.stage == "store" && e.outcome == "ok" && e.subresource == "")
