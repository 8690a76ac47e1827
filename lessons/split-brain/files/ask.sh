#!/bin/bash
# Runs etcdctl against one member, and leaves out the client's log lines.
# Usage: ask.sh etcd-1 get colour
member=${1:?name a member, such as etcd-1}
shift
url=$(sed -n 's/.*--advertise-client-urls=//p' "$CLUSTER/cp-${member#etcd-}/manifests/etcd.yaml")
[ -n "$url" ] || exit 1
etcdctl --endpoints "$url" --command-timeout=3s "$@" 2>&1 | grep -v '^{"level"'
exit "${PIPESTATUS[0]}"
