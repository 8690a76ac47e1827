#!/bin/bash
# Prints each member's mean fsync time over the next three seconds, from its own metrics.
cd "$CLUSTER" || exit
totals() {
  for n in 1 2 3; do
    url=$(sed -n 's/.*--advertise-client-urls=//p' "cp-$n/manifests/etcd.yaml")
    curl -s --max-time 5 --noproxy '*' --cacert pki/etcd/ca.crt \
      --cert pki/apiserver-etcd-client.crt --key pki/apiserver-etcd-client.key "$url/metrics" |
      sed -n "s/^etcd_disk_wal_fsync_duration_seconds_\([a-z]*\) /etcd-$n \1 /p"
  done
}
{ totals; sleep 3; totals; } | awk '
  { change[$1, $2] = $3 - change[$1, $2]; seen[$1, $2]++ }
  END {
    for (n = 1; n <= 3; n++) {
      m = "etcd-" n
      if (seen[m, "count"] < 2) print m ": no answer"
      else if (change[m, "count"] < 1) print m ": no fsync ended"
      else printf "%s: %.1f ms\n", m, 1000 * change[m, "sum"] / change[m, "count"]
    }
  }'
