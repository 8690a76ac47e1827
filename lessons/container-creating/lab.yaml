title: Stuck in ContainerCreating
summary: Three pods have their nodes, and none of them starts. Follow the kubelet through the steps that come before a container.
track: nodes
order: 2
minutes: 14
level: beginner
setup: |
  kubectl create namespace staging
  kubectl apply -f earlier.yaml
  kubectl wait --for=condition=Ready pod/earlier --timeout=60s
  kubectl delete pod earlier --wait=false
  playground break --hidden fail-network node-2
  playground break --hidden fail-pulls node-3 --images kept
  kubectl apply -f files/settings.yaml -f files/web.yaml
let:
  web: pods("default", "app=web")
  # The ready pods that have the settings among their volumes.
  configured: >-
    readyPods("default", "app=web").filter(p, p.spec.volumes.exists(v, has(v.configMap) &&
    found("ConfigMap", "default", v.configMap.name) &&
    "settings.ini" in get("ConfigMap", "default", v.configMap.name).?data.orValue({})))
  networked: >-
    pods("default", "app=web").filter(p, condition(p, "PodReadyToStartContainers") == "True")
  avoided: >-
    objects("Node", "").filter(n, n.spec.?unschedulable.orValue(false))
