title: One line in a manifest
summary: Change a setting of the API server, as you would on a kubeadm cluster, and deal with what follows.
track: outages
order: 3
minutes: 15
level: intermediate
setup: |
  kubectl apply -f web.yaml
  kubectl rollout status deployment/web
  playground traffic start web
let:
  api: components["kube-apiserver"]
  mirror: get("Pod", "kube-system", "kube-apiserver-cp-1")
  ttl: flag("kube-apiserver", "--event-ttl")
  authority: flag("kube-apiserver", "--etcd-cafile")
  # The mirror pod can show new flags only once an API server has started with them.
  runsItsManifest: >-
    api.ready && ["--event-ttl", "--etcd-cafile"].all(name, flag("kube-apiserver", name) == "" ?
    !mirror.spec.containers[0].command.exists(word, word.startsWith(name + "=")) :
    mirror.spec.containers[0].command.exists(word, word.endsWith(flag("kube-apiserver", name))))
