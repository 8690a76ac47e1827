title: Can there be two leaders?
summary: Cut the network between etcd's members, write to both sides, and find out what a fourth member is worth.
track: etcd
order: 3
minutes: 15
level: intermediate
topology: {etcdMembers: 4}
setup: |
  until etcdctl put colour blue; do sleep 0.3; done
let:
  cut: faults.exists(f, f.startsWith("partition ") || f.startsWith("isolate "))
  members: raft.members.filter(m, !m.outsider)
  first: raft.members.filter(m, m.name == "etcd-1")[0]
  elections: recent.filter(e, e.stage == "raft" && e.raft.role == "leader")
