title: When a webhook is down
summary: Every new pod must pass one webhook. Find out what its absence costs, whether it fails closed or open.
track: front-door
order: 6
minutes: 15
level: intermediate
needs: [openssl]
setup: |
  kubectl apply -f platform.yaml
  openssl req -x509 -newkey rsa:2048 -nodes -days 3650 -config tls.cnf -keyout tls.key -out tls.crt
  kubectl create secret tls webhook-tls -n platform --cert=tls.crt --key=tls.key
  kubectl apply -f stamper.yaml
  kubectl rollout status deployment/stamper -n platform
  sed "s|CA_BUNDLE|$(base64 < tls.crt | tr -d '\n')|" stamper-registration.yaml | kubectl create -f -
  until kubectl run probe --image=playground/demo --dry-run=server -o yaml | grep cost-centre; do sleep 0.3; done
  kubectl apply -f web.yaml
  kubectl rollout status deployment/web
  playground traffic start web
let:
  blocked: trace.filter(e, e.stage == "mutate" && e.object.kind == "Pod" && e.message.contains("failed calling webhook"))
  hook: get("MutatingWebhookConfiguration", "", "stamper").webhooks[0]
  stamped: readyPods("default", "app=web,cost-centre")
  # Each of the webhook's selectors, beside the labels that it is compared with for the webhook's own pod.
  selections: >-
    [{"selector": dyn(hook.?namespaceSelector.orValue({})), "labels": get("Namespace", "", "platform").metadata.labels},
    {"selector": dyn(hook.?objectSelector.orValue({})), "labels": get("Deployment", "platform", "stamper").spec.template.metadata.labels}]
  isSelected: >-
    selections.all(s, s.selector.?matchLabels.orValue({}).all(key, value, key in s.labels && s.labels[key] == value) &&
    s.selector.?matchExpressions.orValue([]).all(x,
    (x.key in s.labels && (!has(x.values) || s.labels[x.key] in x.values)) == (x.operator in ["In", "Exists"])))
  # A match condition cannot be evaluated here, so it is judged by a pod that got in unstamped.
  isExempt: >-
    !isSelected || has(hook.matchConditions) && size(pods("platform", "app=stamper,!cost-centre")) > 0
  slowWrites: recent.filter(e, e.stage == "mutate" && e.object.kind == "ConfigMap" && e.micros > 1500000)
