title: A member that will not start
summary: One of etcd's three members is in a crash loop. Get back to three without putting the other two at risk.
track: etcd
order: 4
minutes: 12
level: intermediate
topology: {etcdMembers: 3}
setup: |
  kubectl create configmap ledger --from-literal=balance=42
faults:
  - {name: wipe, target: etcd-2, hidden: true}
let:
  members: raft.members.filter(m, !m.outsider)
  newcomers: members.filter(m, !(m.id in founders))
  # The end of the wipe is noticed by polling, so its event may come after the write.
  commits: >-
    recent.filter(e, e.stage == "store" && e.outcome == "ok" && e.client in ["kubectl", "editor"] &&
    members.exists(m, m.absence != "") && recent.all(f, f.stage != "fault" || f.fault.name == "wipe" || f.seq < e.seq))
