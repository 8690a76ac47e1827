title: Who are you?
summary: A person, a pipeline and a whole team need access. Give each an identity, and learn to tell 401 from 403.
track: front-door
order: 1
minutes: 18
level: beginner
needs: [openssl]
let:
  forbidden: trace.filter(e, e.stage == "authorize" && e.code == 403 && e.actor == "newcomer")
  unauthorized: recent.filter(e, e.stage == "authenticate" && e.code == 401)
  newcomerWrites: trace.filter(e, e.stage == "authorize" && e.outcome == "ok" && e.actor == "newcomer" && e.object.kind == "ConfigMap")
  ssoWrites: trace.filter(e, e.stage == "store" && e.outcome == "ok" && e.actor.startsWith("oidc:"))
