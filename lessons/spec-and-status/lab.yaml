title: Wanted and actual
summary: You, a teammate, a pipeline and a controller all write to one object. See what keeps them from undoing each other.
track: apply
order: 2
minutes: 15
level: beginner
setup: |
  kubectl apply --server-side --field-manager=pipeline -f web.yaml
  kubectl rollout status deployment/web
let:
  web: get("Deployment", "default", "web")
  env: web.spec.template.spec.containers[0].?env.orValue([]).map(e, e.name + "=" + e.?value.orValue(""))
  conflicts: >-
    recent.filter(e, e.code == 409 && e.component == "client" && e.object.kind == "Deployment")
