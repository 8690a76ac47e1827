title: Lose one, lose two
summary: Kill the members of etcd one by one while users call your app. See what stops, what does not, and how to recover.
track: etcd
order: 2
minutes: 15
level: beginner
topology: {etcdMembers: 3}
setup: |
  kubectl apply -f web.yaml
  # This is refused if etcd-3 leads already.
  playground break move-leader etcd-3 || true
  kubectl rollout status deployment/web
  playground traffic start web
let:
  web: readyPods("default", "app=web")
  down: raft.members.filter(m, m.absence != "").map(m, m.name)
  elections: recent.filter(e, e.stage == "raft" && e.raft.role == "leader")
  yours: recent.filter(e, e.stage == "store" && e.client in ["kubectl", "editor"])
  commits: >-
    yours.filter(e, e.outcome == "ok" && recent.exists(f, f.stage == "fault" && f.seq < e.seq))
  failures: yours.filter(e, e.outcome == "failed")
