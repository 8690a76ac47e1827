title: Two of everything
summary: Lose a whole zone, with the leaders in it. Then upgrade the control plane while it goes on serving.
track: outages
order: 2
minutes: 20
level: advanced
topology: {etcdMembers: 3, highlyAvailable: true}
setup: |
  kubectl apply -f web.yaml
  # Either copy may have won the first election. The lesson needs both leaders on cp-1.
  leads() { kubectl get lease -n kube-system "$1" -o jsonpath='{.spec.holderIdentity}' | grep -q '^cp-1_'; }
  moved=
  for name in kube-scheduler kube-controller-manager; do
    if ! leads $name; then
      playground break --hidden stop $name-2
      kubectl delete lease -n kube-system $name --ignore-not-found
      moved="$moved $name"
    fi
  done
  for name in $moved; do
    until leads $name; do sleep 0.3; done
    playground heal stop $name-2
  done
  kubectl rollout status deployment/web
  until playground status | grep -q '^The cluster is ready'; do sleep 0.3; done
  playground traffic start web
let:
  leases: '["kube-scheduler", "kube-controller-manager"].map(n, get("Lease", "kube-system", n))'
  leaders: leases.map(l, l.spec.holderIdentity.split("_")[0])
  serving: readyPods("default", "app=web")
  zoneA: '["cp-1", "node-1"].map(n, get("Node", "", n))'
  servers: '["kube-apiserver", "kube-apiserver-2"]'
  clients: '["kube-scheduler", "kube-scheduler-2", "kube-controller-manager", "kube-controller-manager-2"]'
  old: (servers + clients).filter(c, flag(c, "--emulated-version") == "1.36")
  # A manifest changes before its process does, so the mirror pod must agree with it.
  upgraded: >-
    (servers + clients).filter(c, flag(c, "--emulated-version") in ["", "1.37"] && components[c].ready &&
    pods("kube-system", "component=" + components[c].program).exists(p, p.spec.nodeName == components[c].node &&
    condition(p, "Ready") == "True" && !("--emulated-version=1.36" in p.spec.containers[0].command)))
  cuts: recent.filter(e, e.stage == "fault" && e.fault.name == "power-off")
  isOff: faults.filter(f, f.startsWith("power-off "))
