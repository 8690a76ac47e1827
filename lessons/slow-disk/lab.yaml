title: As fast as which disk?
summary: Slow down the disks under etcd, one and then two, and follow the delay up to kubectl and the controllers.
track: etcd
order: 5
minutes: 15
level: intermediate
topology: {etcdMembers: 3}
needs: [linux, curl]
setup: |
  kubectl create configmap probe
  # As under kubeadm, the API server calls only the member on its own machine.
  serving() { playground status | awk '$1 == "kube-apiserver" && $4 == "true" {print $6}'; }
  old=$(serving)
  playground flag set kube-apiserver --etcd-servers="$(etcdctl member list | awk -F', ' '/etcd-1/ {print $5}')"
  until new=$(serving); [ -n "$new" ] && [ "$new" != "$old" ]; do sleep 0.3; done
  until playground status | grep '^etcd-1 .* leader, '; do
    playground break move-leader etcd-1 || sleep 0.5
  done
let:
  slow: faults.filter(f, f.startsWith("slow-disk "))
  majority: size(slow) >= 2 || "slow-disk etcd" in slow
  changes: recent.filter(e, e.stage == "fault").map(e, e.seq)
  # The times, in ms, of the learner's writes since a fault last started or ended.
  times: >-
    recent.filter(e, e.stage == "store" && e.outcome == "ok" && e.client in ["kubectl", "editor"] &&
    changes.all(seq, seq < e.seq)).map(e, e.micros / 1000)
  median: times.sort()[size(times) / 2]
