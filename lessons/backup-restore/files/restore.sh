#!/bin/bash
# Unpacks ~/lab/backup.db into a new data folder for etcd-1. Further flags go to etcdutl.
# Usage: restore.sh FOLDER [FLAG...]
folder=${1:?name a new folder, such as restored}
shift
etcdutl snapshot restore ~/lab/backup.db \
  --data-dir "$CLUSTER/cp-1/$folder" \
  --name etcd-1 \
  --initial-cluster etcd-1=https://10.0.0.11:2380 \
  --initial-advertise-peer-urls https://10.0.0.11:2380 \
  "$@" || exit
echo "Restored into cp-1/$folder."
