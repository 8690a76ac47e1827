title: What is in the database?
summary: Read the cluster straight from etcd, look into its past, and find out what a stolen backup would give away.
track: etcd
order: 1
minutes: 18
level: beginner
setup: |
  kubectl create -f crd.yaml
  kubectl create configmap banner --from-literal=text=Welcome
  kubectl create secret generic db --from-literal=password=plum-tractor-42
  until kubectl create -f coupon.yaml; do sleep 0.3; done
let:
  banners: history("ConfigMap", "default", "banner")
  db: stored("/registry/secrets/default/db")
  after: file("~/lab/after.db")
  secretWrites: >-
    recent.filter(e, e.stage == "store" && e.outcome == "ok" && e.object.kind == "Secret" && e.object.name == "db")
