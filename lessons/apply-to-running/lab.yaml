title: From apply to running
summary: Follow one command through every part of the cluster, until an app answers. Start here.
track: apply
order: 1
minutes: 15
level: beginner
needs: [curl]
let:
  web: readyPods("default", "app=web")
  shop: pods("default", "app=shop")
  applies: >-
    trace.filter(e, e.stage == "store" && e.outcome == "ok" && e.object.kind == "Deployment" && e.object.name == "web")
  since: 'size(applies) == 0 ? [] : trace.filter(e, e.seq >= applies[0].seq && e.object.name.startsWith("web"))'
  writes: since.filter(e, e.stage == "store" && e.outcome == "ok")
  readies: since.filter(e, e.stage == "kubelet" && e.kubelet.step == "ready")
  answers: >-
    size(web) > 0 && objects("Service", "default").exists(s, s.metadata.name == "web" &&
    reaches(web[0], "http://" + s.spec.clusterIP))
  stuckHere: '"The kubelet of this node has taken the pod on, and cannot get its image."'
  notHere: '"A node is a good guess, but the pod was not given to this one."'
