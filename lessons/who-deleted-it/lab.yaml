title: Who deleted it?
summary: An app vanishes at night, and nobody owns up. Make the API server keep a record, and read it.
track: front-door
order: 9
minutes: 18
level: intermediate
setup: |
  kubectl apply -f accounts.yaml -f files/web.yaml
  kubectl rollout status -n shop deployment/web
  kubectl delete -f files/web.yaml
  kubectl wait -n shop --for=delete pod -l app=web --timeout=60s
  kubectl apply -f files/web.yaml
let:
  entries: file("$CLUSTER/audit.log").split("\n")
  answer: file("~/lab/answer.txt").trim()
  culprit: '"system:serviceaccount:ops:housekeeping system:serviceaccounts system:serviceaccounts:ops system:authenticated"'
