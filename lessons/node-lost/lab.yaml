title: Three silent nodes
summary: Three workers turn NotReady at once, each for a different reason. Tell them apart, and rescue a database without running it twice.
track: nodes
order: 1
minutes: 18
level: intermediate
needs: [curl]
setup: |
  playground node add
  kubectl wait --for=create --for=condition=Ready node/node-4 --timeout=60s
  until [ -z "$(kubectl get node node-4 -o jsonpath='{.spec.taints}')" ]; do sleep 0.2; done
  kubectl apply -f apps.yaml
  kubectl rollout status deployment/web
  kubectl rollout status statefulset/db
  playground traffic start web
let:
  lost: '["node-1", "node-2", "node-3"]'
  silent: >-
    objects("Node", "").filter(n, condition(n, "Ready") == "Unknown")
  leftovers: >-
    objects("Pod", "default").filter(p, has(p.metadata.deletionTimestamp))
  # The first db-0 may be alive for as long as its node is cut off and has power.
  unfenced: >-
    "isolate node-3" in faults && !("power-off node-3" in faults) && !("power-off zone-c" in faults)
  ranTwice: >-
    recent.exists(e, e.stage == "kubelet" && e.object.name == "db-0" && e.?kubelet.?step.orValue("") == "start" &&
    !recent.exists(f, f.stage == "fault" && f.seq < e.seq))
