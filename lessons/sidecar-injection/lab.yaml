title: The container that nobody wrote
summary: Pods come out with one container more than went in. Follow a write through each checkpoint of the API server.
track: front-door
order: 3
minutes: 15
level: beginner
needs: [openssl]
setup: |
  kubectl apply -f namespaces.yaml
  openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -config tls.cnf -keyout tls.key -out tls.crt
  kubectl create secret tls webhook-tls -n mesh --cert=tls.crt --key=tls.key
  kubectl apply -f injector.yaml
  sed "s|CA_BUNDLE|$(base64 < tls.crt | tr -d '\n')|" registration.yaml | kubectl create -f -
  kubectl rollout status deployment/injector -n mesh
  kubectl rollout status deployment/invoices -n billing
  until kubectl run probe -n shop --image=playground/demo --dry-run=server -o yaml | grep sidecar; do sleep 0.3; done
let:
  refusals: trace.filter(e, e.outcome == "refused" && e.object.namespace == "shop")
  injections: >-
    trace.filter(e, e.stage == "mutate" && e.object.kind == "Pod" &&
    e.?plugins.orValue([]).exists(p, p.name == "MutatingAdmissionWebhook" && p.outcome == "patched"))
  webInjections: injections.filter(e, e.actor == "replicaset-controller" && e.object.namespace == "shop")
  invoices: pods("billing", "app=invoices")
  meshed: readyPods("billing", "app=invoices").filter(p, p.spec.containers.exists(c, c.name == "sidecar"))
