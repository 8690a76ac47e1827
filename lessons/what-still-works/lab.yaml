title: What still works?
summary: Stop the control plane one component at a time, until nothing is left of it. Find out who notices.
track: outages
order: 1
minutes: 18
level: beginner
needs: [curl]
setup: |
  kubectl apply -f apps.yaml
  kubectl rollout status deployment/web
  kubectl wait --for=condition=Ready pod/mailer --timeout=120s
  playground traffic start web
let:
  web: pods("default", "app=web")
  wanted: get("Deployment", "default", "web").spec.replicas
  unplaced: web.filter(p, !has(p.spec.nodeName))
  balancers: objects("Service", "default").filter(s, s.spec.type == "LoadBalancer")
  unaddressed: balancers.filter(s, size(s.status.loadBalancer.?ingress.orValue([])) == 0)
  cloudIsDown: faults.exists(f, f.endsWith(" cloud-controller-manager"))
  members: '["etcd-1", "etcd-2", "etcd-3"]'
  restarts: >-
    recent.filter(e, e.stage == "kubelet" && e.object.name == "mailer" && e.kubelet.step == "start")
