title: A database changes nodes
summary: A worker is being retired, and the database on it has a disk. Find it a new home, with its data.
track: pending
order: 5
minutes: 15
level: intermediate
setup: |
  kubectl cordon node-1 node-3
  kubectl apply -f instant.yaml -f files/db.yaml
  kubectl rollout status deployment/db
  kubectl uncordon node-1 node-3
  playground node add
let:
  db: readyPods("default", "app=db")
  search: readyPods("default", "app=search")
  # The older label still tells the true zone if a learner rewrites the usual one.
  zoneC: names(objects("Node", "", "failure-domain.beta.kubernetes.io/zone=zone-c"))
  searchVolumes: objects("PersistentVolume", "").filter(v, v.spec.?claimRef.?name.orValue("") == "search-data")
