title: Forbidden
summary: A pipeline may not deploy, although it has a role and a binding. Then a deploy succeeds, and nothing happens.
track: front-door
order: 2
minutes: 15
level: beginner
setup: |
  kubectl apply -f shop.yaml -f files/access.yaml
  kubectl rollout status deployment/web -n shop
let:
  deployer: '"system:serviceaccount:ci:deployer"'
  controller: '"system:serviceaccount:kube-system:replicaset-controller"'
  refusals: trace.filter(e, e.stage == "authorize" && e.code == 403)
  podRefusals: refusals.filter(e, e.actor == "replicaset-controller" && e.verb == "create")
  podGrants: recent.filter(e, e.stage == "authorize" && e.outcome == "ok" && e.actor == "replicaset-controller" && e.verb == "create")
  web: get("Deployment", "shop", "web")
  owned: readyPods("shop", "app=web").filter(p, has(p.metadata.ownerReferences))
