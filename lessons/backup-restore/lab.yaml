title: Back to the backup
summary: Take a snapshot, lose an app, and restore it. Find out why a restore that reports success may not be one.
track: etcd
order: 7
minutes: 18
level: advanced
topology: {etcdMembers: 1}
setup: |
  kubectl create -f web.yaml
  kubectl rollout status deployment/web
  playground traffic start web
let:
  revision: raft.members[0].revision
  original: found("Deployment", "default", "web") && get("Deployment", "default", "web").metadata.uid == uid
