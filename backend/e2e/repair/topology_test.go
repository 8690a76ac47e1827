package repair

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

// restart starts the stopped playground again.
func (o *operator) restart(flags ...string) {
	o.t.Helper()
	o.Playground = testbed.StartOn(o.t, o.Binary, o.Dir, flags...)
	o.openShell()
}

func (o *operator) expectTopology(wanted wire.Topology) {
	o.t.Helper()
	o.until("playground status", "The cluster is ready.")
	if got := o.Status(o.t).Topology; *got != wanted {
		o.t.Fatalf("the cluster has %s, not %s", got, wanted)
	}
	if members := o.do("etcdctl member list"); strings.Count(members, ", started, ") != wanted.EtcdMembers {
		o.t.Fatalf("the members are %s", members)
	}
}

func TestTopologyIsChosenAndNeverSilentlyReplaced(t *testing.T) {
	o := newOperator(t)
	o.do("kubectl create configmap precious")
	o.refused("playground reset --etcd-members 6", "1 to 5")
	for body, reason := range map[string]string{`{"etcdMembers": 0}`: "1 to 5", `{"members": 5}`: "unknown field", `{`: "EOF"} {
		if code, answer := o.Post(t, "/api/reset", body); code != http.StatusBadRequest || !strings.Contains(answer, reason) {
			t.Errorf("%s gave %d %s", body, code, answer)
		}
	}
	o.Stop()
	o.refused("playground --addr 127.0.0.1:0 --runtime sim --no-open --ha", "3 etcd members and one API server", "playground reset")

	t.Log("a directory from before there were topologies")
	o.do(`rm "$CLUSTER"/layout.json "$CLUSTER"/pki/oidc.*`)
	o.restart("--etcd-members", "3")
	o.expectTopology(wire.Topology{EtcdMembers: 3})
	o.do("kubectl get configmap precious")

	o.Stop()
	o.do("playground reset --etcd-members 5")
	o.restart()
	o.expectTopology(wire.Topology{EtcdMembers: 5})
}

func TestAHighlyAvailablePlaneOutlivesEitherCopy(t *testing.T) {
	o := newOperator(t, "--etcd-members", "1")
	o.do(o.manual("Topologies", 1))
	o.openShell()
	o.expectTopology(wire.Topology{EtcdMembers: 2, HighlyAvailable: true})
	o.do("kubectl get endpointslice kubernetes", "10.0.0.10")
	o.until(`kubectl get leases -n kube-system -l apiserver.kubernetes.io/identity -o name | grep -c .`, "2")

	var standbys []wire.Component
	for _, c := range o.Status(t).Components {
		if c.Standby {
			standbys = append(standbys, c)
		}
	}
	if len(standbys) != 2 || standbys[0].Program == standbys[1].Program {
		t.Fatalf("the standbys are %+v", standbys)
	}
	o.do(o.manual("Topologies", 2), " cp-")
	for _, standby := range standbys {
		leader := map[string]string{"cp-1": "cp-2", "cp-2": "cp-1"}[standby.Node]
		o.do("kubectl get lease -n kube-system "+standby.Program, " "+leader+"_")
		o.do(fmt.Sprintf(`rm "$CLUSTER/%s/manifests/%s.yaml"`, leader, standby.Program))
		// Until it has ended, the old leader could do the work below itself.
		name := standby.Program + map[string]string{"cp-2": "-2"}[leader]
		o.await(name, func(c wire.Component) bool { return c.Name == name && c.PID == 0 })
	}
	o.Apply(t, "default", testbed.WebApp)
	o.AwaitReplicas(t, "default", 3)
	for _, standby := range standbys {
		o.do("kubectl get lease -n kube-system "+standby.Program, " "+standby.Node+"_")
		o.await(standby.Name, func(c wire.Component) bool { return !c.Standby })
	}

	// A frozen server still accepts connections, so only the health check finds it out.
	for i, fault := range []string{"freeze kube-apiserver", "stop kube-apiserver-2"} {
		o.until("! playground status | grep 'out of the balancer'")
		o.do("playground break " + fault)
		testbed.Eventually(t, func() error {
			if found := o.Status(t).Balancer; !slices.Contains(found, wire.Backend{Name: strings.Fields(fault)[1]}) {
				return fmt.Errorf("the balancer has %+v", found)
			}
			return nil
		})
		o.do(fmt.Sprint("kubectl get nodes; kubectl get pods; kubectl scale deployment web --replicas ", 4+i))
		o.AwaitReplicas(t, "default", int32(4+i))
		o.do("playground heal " + fault)
	}
}
