package repair

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/testbed/browser"
	"controlplane.example/playground/backend/wire"
)

func TestACheckpointOutlastsResetAndRestart(t *testing.T) {
	o := newOperator(t)
	o.awaitWork(3)
	const holder = "kubectl get lease -n kube-system kube-scheduler -o jsonpath={.metadata.uid}"
	oldLease := o.do(holder)

	t.Log("save under steady writes")
	var acknowledged atomic.Int64
	stop, stopped := make(chan struct{}), make(chan error, 1)
	go func() {
		var err error
		for ; err == nil; acknowledged.Add(1) {
			select {
			case <-stop:
				stopped <- nil
				return
			default:
			}
			_, err = o.Client.CoreV1().ConfigMaps("default").Create(t.Context(), &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("write-", acknowledged.Load())}}, metav1.CreateOptions{})
		}
		stopped <- err
	}()
	o.until("kubectl get configmap write-5")
	last := acknowledged.Load() - 1
	o.do(o.manual("Checkpoints", 1), "not the containers' memory", "3 etcd members")
	if close(stop); <-stopped != nil {
		t.Error("a write failed during the save")
	}
	o.do("kubectl create configmap later")
	o.refused("playground checkpoint save before-upgrade", "already")
	o.refused("playground checkpoint save ../escape", "cannot name")
	o.refused("playground checkpoint restore nothing", "nothing was restored", "before-upgrade")

	o.do("playground reset --etcd-members 1")
	o.Kill()
	o.restart()
	o.do(o.manual("Checkpoints", 2), "not the containers' memory")
	o.openShell()
	o.expectTopology(wire.Topology{EtcdMembers: 3})
	o.do(fmt.Sprint("playground kubectl get deployment/web configmap/write-", last))
	o.refused("kubectl get configmap later", "NotFound")
	if o.do(holder) == oldLease {
		t.Error("the scheduler's Lease was not cleared")
	}
	o.awaitWork(4)

	t.Log("a frozen member stays frozen")
	o.do("playground break freeze etcd-2")
	o.await("etcd-2", func(c wire.Component) bool { return !c.Ready })
	o.do("playground checkpoint save frozen")
	if c := o.component("etcd-2"); c.Ready {
		t.Errorf("etcd-2 is %+v", c)
	}
	o.do(o.manual("Checkpoints", 3))
	if list := o.do("playground checkpoint list", "frozen"); strings.Contains(list, "before-upgrade") {
		t.Errorf("still listed: %s", list)
	}
}

func TestPageSavesRestoresAndChoosesATopology(t *testing.T) {
	o := newOperator(t, "--etcd-members", "1")
	p := browser.OpenOf(t, o.Playground)
	open := func(id string) {
		p.WaitFor(browser.JS(`document.querySelector(%s + ":enabled")`, id))
		p.Click(id)
	}
	o.do("kubectl create configmap precious")

	open("#checkpoints")
	p.WaitForText("#checkpoint-dialog", "No checkpoint is saved yet")
	p.ExpectRefusal("/api/checkpoints/save")
	p.Fill("#checkpoint-name", "<b>Bold</b>")
	p.Click("#checkpoint-save")
	p.WaitForText("#checkpoint-error", `"<b>Bold</b>" cannot name a checkpoint`)
	p.Fill("#checkpoint-name", "first")
	p.Click("#checkpoint-save")
	p.WaitForText("#checkpoint-list li", "1 etcd member")
	p.Audit()
	p.Click("#checkpoint-close")

	open("#reset")
	p.WaitFor(`document.querySelector("#reset-members").selectedIndex === 0`)
	p.Choose("#reset-members", "2 members")
	p.Click("#reset-ha")
	p.Audit()
	p.ExpectRestart()
	p.Click("#reset-confirm")
	awaitTopology := func(wanted wire.Topology) {
		testbed.Eventually(t, func() error {
			if status := o.Status(t); status.Phase != wire.PhaseReady || *status.Topology != wanted {
				return fmt.Errorf("the cluster is %s with %v", status.Phase, status.Topology)
			}
			return nil
		})
	}
	awaitTopology(wire.Topology{EtcdMembers: 2, HighlyAvailable: true})

	open("#checkpoints")
	p.WaitFor(`!document.querySelector("#checkpoint-state").textContent`)
	p.Click("#checkpoint-list [data-action=restore]")
	p.WaitForText("#checkpoint-list", "The present cluster will be lost")
	p.Audit()
	p.Click("#checkpoint-list .danger")
	awaitTopology(wire.Topology{EtcdMembers: 1})
	o.do("kubectl get configmap precious")

	open("#checkpoints")
	p.WaitFor(`!document.querySelector("#checkpoint-state").textContent`)
	p.Click("#checkpoint-list [data-action=delete]")
	p.Click("#checkpoint-list .danger")
	p.WaitForText("#checkpoint-state", "Deleted first")
	o.do("playground checkpoint list", "There is no checkpoint")
}
