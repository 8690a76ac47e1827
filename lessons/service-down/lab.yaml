title: Healthy pods, no answer
summary: Every pod is ready, and users get errors. Follow a request from the Service to a container, then roll out without losing one.
track: nodes
order: 5
minutes: 20
level: intermediate
needs: [curl]
setup: |
  kubectl apply -f files/ -f others.yaml
  kubectl rollout status deployment/web
  kubectl wait --for=condition=Ready pod/batch --timeout=60s
  playground traffic start web
let:
  web: get("Deployment", "default", "web")
  app: get("Deployment", "default", "web").spec.template.spec.containers[0]
  endpoints: >-
    objects("EndpointSlice", "default", "kubernetes.io/service-name=web").map(s,
    has(s.endpoints) && s.endpoints != null ? s.endpoints : []).flatten().filter(e, e.conditions.ready)
  settled: >-
    rolledOut(get("Deployment", "default", "web")) &&
    objects("Pod", "default", "app=web").all(p, !has(p.metadata.deletionTimestamp))
  retired: >-
    recent.filter(e, e.stage == "store" && e.object.name.startsWith("web-") && e.object.kind == "Pod" && e.?store.?marked.orValue(false))
  # When user traffic last turned good, if it is good now. The trace has an event for each turn.
  goodSince: >-
    cel.bind(turns, trace.filter(e, e.actor == "user-traffic"),
    turns.filter(e, e.outcome == "ok" && !turns.exists(f, f.outcome == "failed" && f.seq > e.seq))
    .map(e, timestamp(e.time) - duration(string(e.micros) + "us")))
