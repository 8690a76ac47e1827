#!/bin/bash
# Prints the size of etcd's file, how much of it is in use, and the quota.
etcdctl endpoint status -w fields | awk '
  /"DBSize"/      { printf "file   %5.1f MiB\n", $3 / 1048576 }
  /"DBSizeInUse"/ { printf "in use %5.1f MiB\n", $3 / 1048576 }
  /"DBSizeQuota"/ { printf "quota  %5.1f MiB\n", $3 / 1048576 }'
