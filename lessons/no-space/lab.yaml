title: Database space exceeded
summary: Every change to the cluster is refused. Find what filled etcd, and get the space back in the right order.
track: etcd
order: 6
minutes: 15
level: intermediate
topology: {etcdMembers: 1}
setup: |
  playground flag set etcd-1 --quota-backend-bytes=12582912
  until etcdctl endpoint status -w fields | grep 'Quota" : 12582912'; do sleep 0.3; done
  until kubectl apply -f web.yaml; do sleep 0.3; done
  kubectl rollout status deployment/web
  playground traffic start web
  printf '              value: "%0120000d"\n' 0 >> importer.yaml
  kubectl create -f importer.yaml
let:
  member: raft.members[0]
  web: readyPods("default", "app=web")
  writers: >-
    (objects("Deployment", "default", "app=importer") + objects("ReplicaSet", "default", "app=importer")).filter(o,
    o.spec.replicas > 0 && has(o.spec.template.spec.nodeName) &&
    o.spec.template.spec.containers.exists(c, quantity(c.resources.?requests.?cpu.orValue("0")) > 2.0))
  refused: recent.filter(e, e.client in ["kubectl", "editor"] && e.outcome in ["refused", "failed"])
