title: House rules
summary: Write a rule for Deployments and switch on one for pods. Find out when each of them bites, and who hears of it.
track: front-door
order: 4
minutes: 15
level: intermediate
setup: |
  kubectl apply -f shop.yaml
  kubectl rollout status deployment/web -n shop
let:
  trial: >-
    '{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"generateName": "trial-", "namespace": "NAMESPACE", "labels": {LABELS}},' +
    '"spec": {"selector": {"matchLabels": {"app": "trial"}}, "template": {"metadata": {"labels": {"app": "trial"}},' +
    '"spec": {"containers": [{"name": "trial", "image": "playground/demo"}]}}}}'
  unlabelled: refusal(trial.replace("NAMESPACE", "shop").replace("LABELS", ""))
  labelled: >-
    refusal(trial.replace("NAMESPACE", "shop").replace("LABELS", '"team": "payments"'))
  elsewhere: refusal(trial.replace("NAMESPACE", "kube-system").replace("LABELS", ""))
  level: get("Namespace", "", "shop").metadata.labels[?"pod-security.kubernetes.io/enforce"].orValue("none")
  podRefusals: trace.filter(e, e.stage == "admit" && e.outcome == "refused" && e.object.kind == "Pod" && e.actor == "replicaset-controller")
