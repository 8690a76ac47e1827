package repair

import (
	"strings"
	"testing"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

// changeMembers runs a block whose first line etcd refuses until its members have
// been connected for a while.
func (o *operator) changeMembers(block string, wanted ...string) {
	o.t.Helper()
	first, rest, _ := strings.Cut(block, "\n")
	o.propose(first)
	o.do(rest, wanted...)
}

// propose repeats a change of members until etcd has made it. A member that removes itself
// can exit before it answers, and then the next try finds no ID for it in the list.
func (o *operator) propose(script string) {
	o.t.Helper()
	tries := 0
	testbed.Eventually(o.t, func() error {
		out, err := o.try(script)
		if tries++; tries > 1 && strings.Contains(out, "bad member ID") && !strings.Contains(out, "context deadline exceeded") {
			return nil
		}
		return err
	})
}

func TestMembersAreReplacedAddedAndRetired(t *testing.T) {
	o := newOperator(t)
	o.refused("playground member start etcd-1", "etcdctl member remove")
	o.refused("playground member start etcd-4", "etcdctl member add etcd-4 --learner --peer-urls=https://10.0.0.14:2380")
	o.refused("playground member start etcd-6", "etcd-1 to etcd-5")
	o.refused("playground member retire etcd-2", "etcd still counts etcd-2")

	t.Log("replace the member that etcdctl talks to")
	o.propose(o.manual("Replace a member", 1))
	o.until("playground logs etcd-1", "permanently removed")
	// If it led, a read during the election fails or warns of its retry.
	o.until("etcdctl get nothing")
	if out := o.do("etcdctl get nothing"); out != "" {
		t.Errorf("with etcd-1 gone, etcdctl says %s", out)
	}
	o.changeMembers(o.manual("Replace a member", 2), "etcd.old", "etcdctl member promote")
	o.await("etcd-1", func(c wire.Component) bool { return c.Ready && c.Member.Learner })
	o.awaitWork(1)
	o.until(o.manual("Replace a member", 3))
	o.await("etcd-1", func(c wire.Component) bool { return c.Ready && !c.Member.Learner })

	t.Log("add a fourth and drop the second")
	o.changeMembers(o.manual("Add or drop a member", 1), "Started the machine cp-4", "Updated --etcd-servers")
	o.await("etcd-4", func(c wire.Component) bool { return c.Ready })
	o.until("kubectl get nodes -l node-role.kubernetes.io/control-plane; kubectl get pods -n kube-system", "cp-4 ", "etcd-cp-4")
	o.changeMembers(o.manual("Add or drop a member", 2), "etcd-2 is retired")
	o.awaitWork(2)

	t.Log("the new membership outlasts a restart")
	o.Stop()
	o.restart()
	if o.component("etcd-2").Name != "" || o.component("etcd-4").Node != "cp-4" {
		t.Errorf("the components are %+v", o.Status(t).Components)
	}
	o.awaitWork(3)
}

func TestAClusterOfOneGrows(t *testing.T) {
	o := newOperator(t, "--etcd-members", "1")
	// From here until it starts there is no quorum.
	o.until("etcdctl member add etcd-2 --peer-urls=https://10.0.0.12:2380")
	o.do("playground member start etcd-2")
	o.await("etcd-2", func(c wire.Component) bool { return c.Ready })

	t.Log("the API server hears of a learner only once it votes")
	const commas = `grep etcd-servers "$CLUSTER/cp-1/manifests/kube-apiserver.yaml" | tr -cd , | wc -c`
	o.until("etcdctl member add etcd-5 --learner --peer-urls=https://10.0.0.15:2380")
	o.do("playground member start etcd-5")
	o.await("etcd-5", func(c wire.Component) bool { return c.Ready && c.Member.Learner })
	o.do(commas, "1")
	o.until(strings.ReplaceAll(o.manual("Replace a member", 3), "etcd-1", "etcd-5"))
	o.until(commas, "2")
	o.awaitWork(1)
}

func TestSpaceIsReclaimedAndABackupRestored(t *testing.T) {
	o := newOperator(t)
	o.awaitWork(1)
	o.do(o.manual("Back up and restore", 1), "Snapshot saved", "TOTAL KEYS")
	o.do("kubectl create configmap later")
	o.awaitWork(3)

	o.do(o.manual("Back up and restore", 2))
	o.do("etcdctl get --keys-only /registry/configmaps/default/later", "later")
	o.restarting(o.manual("Back up and restore", 3), "etcd-1", "etcd-2", "etcd-3")
	o.awaitPictured(1)
	o.restarting(o.manual("Back up and restore", 4), "kube-apiserver")
	o.refused("kubectl get configmap later", "NotFound")
	o.awaitWork(2)

	t.Log("out of space")
	o.restarting("for n in 1 2 3; do playground flag set etcd-$n --quota-backend-bytes=8000000; done", "etcd-1", "etcd-2", "etcd-3")
	o.until("for i in 1 2 3 4; do printf '%01000000d' 0 | etcdctl put ballast || true; done; etcdctl alarm list", "NOSPACE")
	o.refused("kubectl create configmap full", "database space exceeded")
	o.do("etcdctl del ballast")
	reclaim := o.manual("Out of space", 1)
	o.do(reclaim)
	// A member that was defragmented before it had compacted raises the alarm again.
	_, afterCompaction, _ := strings.Cut(reclaim, "\n")
	o.until("kubectl create configmap full || {\n" + afterCompaction + "false; }")
}

func TestOneMemberIsForcedIntoANewClusterAndRewound(t *testing.T) {
	o := newOperator(t)
	o.do("etcdctl snapshot save early.db")
	o.awaitWork(3)
	o.do(`rm "$CLUSTER"/cp-[23]/manifests/etcd.yaml`)
	o.await("etcd-1", func(c wire.Component) bool { return strings.Contains(c.Message, "no leader") })
	o.restarting(o.manual("Force a new cluster", 1), "etcd-1")
	o.restarting(o.manual("Force a new cluster", 2), "etcd-1")
	o.do(o.manual("Force a new cluster", 3))
	if members := o.do("etcdctl member list"); strings.Count(members, "\n") != 1 {
		t.Errorf("the members are %s", members)
	}
	o.awaitWork(4)

	t.Log("with no API server to write, only a fresh list can bring the picture back")
	revision := func() (found int64) {
		o.await("etcd-1", func(c wire.Component) bool {
			if c.Member != nil {
				found = c.Member.Revision
			}
			return c.Member != nil
		})
		return found
	}
	before := revision()
	o.restarting(`rm "$CLUSTER/cp-1/manifests/kube-apiserver.yaml"
		etcdutl snapshot restore early.db --name etcd-1 --data-dir "$CLUSTER/cp-1/early" --initial-cluster etcd-1=https://10.0.0.11:2380 --initial-advertise-peer-urls https://10.0.0.11:2380
		playground flag set etcd-1 --data-dir=cp-1/early`, "etcd-1")
	if after := revision(); after >= before {
		t.Errorf("the revision went from %d to %d", before, after)
	}
	o.awaitPictured(0)
}
