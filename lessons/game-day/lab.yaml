title: Game day
summary: One hidden fault, and only its symptom to go on. Name the layer, name the component, and repair it. Five cases.
track: outages
order: 4
minutes: 15
level: advanced
setup: |
  kubectl apply -f web.yaml
  kubectl rollout status deployment/web
  playground traffic start web
let:
  web: get("Deployment", "default", "web")
  fresh: >-
    readyPods("default", "app=web").filter(p, !p.spec.nodeName.startsWith("cp-") &&
    p.spec.containers.exists(c, c.?env.orValue([]).exists(e, e.name == "VERSION" && e.?value.orValue("") == "v2")))
  released: rolledOut(web) && size(fresh) >= 3
  # A second of answers in a row.
  served: traffic.streak >= 10
