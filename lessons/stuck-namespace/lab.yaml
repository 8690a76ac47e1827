title: Terminating for ever
summary: Two namespaces are no longer needed, and neither will go. Find out what each is waiting for.
track: front-door
order: 10
minutes: 15
level: intermediate
setup: |
  kubectl apply -f cluster.yaml
  kubectl wait --for=condition=Established crd/buckets.storage.example.com --timeout=60s
  kubectl apply -f bucket.yaml
  kubectl rollout status -n preview deployment/web
  kubectl apply -f leftover.yaml
let:
  deadAPIs: names(objects("APIService", "").filter(a, condition(a, "Available") != "True"))
  buckets: objects("Bucket", "analytics")
  previewDeletes: >-
    trace.filter(e, e.stage == "store" && e.actor == "namespace-controller" && e.object.namespace == "preview" && e.object.kind == "Deployment" && e.?store.?deleted.orValue(false))
