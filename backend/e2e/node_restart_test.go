package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/testbed"
)

func TestStaticPodsFollowTheirFiles(t *testing.T) {
	t.Parallel()
	b := testbed.DefaultBench(t, testbed.Start(t))
	write := func(path, text string) {
		t.Helper()
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	replaces := func(old *v1.Pod) func(*v1.Pod) bool { return func(p *v1.Pod) bool { return p.UID != old.UID } }
	dir := filepath.Join(b.Cluster(), "cp-1", "manifests")

	path := filepath.Join(dir, "web.yaml")
	write(path, "---\n"+testbed.PodManifest("web", nginxContainer))
	first := b.AwaitPod("web-cp-1", "Running Ready")
	if owner := metav1.GetControllerOf(first); owner == nil || owner.Name != "cp-1" {
		t.Errorf("the mirror's owner: %v", owner)
	}
	b.Kubectl("delete", "pod", "web-cp-1")
	second := b.AwaitPod("web-cp-1", "Running Ready", replaces(first))
	if second.Status.ContainerStatuses[0].ContainerID != first.Status.ContainerStatuses[0].ContainerID {
		t.Error("deleting the mirror restarted the container")
	}
	write(path, "---\n"+testbed.PodManifest("web", "containers: [oops]"))
	testbed.Eventually(t, func() error {
		if b.Kubectl("get", "pod", "web-cp-1", "--ignore-not-found") != "" {
			return errors.New("the mirror outlives its manifest")
		}
		return nil
	})

	b.NS = "kube-system"
	for _, mirror := range []string{"etcd-cp-1", "etcd-cp-2", "etcd-cp-3"} {
		b.AwaitPod(mirror, "Running Ready")
	}
	if log := b.Kubectl("logs", "-l", "component=etcd", "--tail=2"); strings.Count(log, "\n") != 6 {
		t.Errorf("two lines from each of three members: %s", log)
	}
	server := b.AwaitPod("kube-apiserver-cp-1", "Running Ready")
	path = filepath.Join(dir, "kube-apiserver.yaml")
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	write(path, strings.Replace(string(text), "    - kube-apiserver\n", "    - kube-apiserver\n    - --event-ttl=2h\n", 1))
	if edited := b.AwaitPod("kube-apiserver-cp-1", "Running Ready", replaces(server)); edited.Status.ContainerStatuses[0].RestartCount != 0 {
		t.Errorf("the edited API server did not start cleanly: %v", &edited.Status)
	}
}

func TestPodsComeBackAfterARestart(t *testing.T) {
	t.Parallel()
	p := testbed.Start(t)
	b := testbed.NewBench(t, p)
	b.Create("web", "nodeName: node-1, "+nginxContainer)
	b.Create("once", "nodeName: node-1, restartPolicy: Never, "+nginxContainer)
	b.Create("late", "nodeName: node-1, "+nginxContainer)
	before := b.AwaitPod("web", "Running Ready")
	b.AwaitPod("once", "Running Ready")
	// A deadline from the start could pass before the container runs.
	b.AwaitPod("late", "Running Ready")
	b.Kubectl("patch", "pod", "late", "-p", `{"spec": {"activeDeadlineSeconds": 1}}`)
	finished := b.AwaitPod("late", "Failed DeadlineExceeded Completed")
	b.Kubectl("delete", "node", "node-2")

	p.Stop()
	b.Playground = testbed.StartOn(t, p.Binary, p.Dir)
	b.Create("new", "nodeName: node-1, "+nginxContainer)
	after := b.AwaitPod("web", "Running Ready", func(p *v1.Pod) bool { return p.Status.ContainerStatuses[0].RestartCount == 1 })
	if fresh := b.AwaitPod("new", "Running Ready"); after.Status.PodIP != before.Status.PodIP || fresh.Status.PodIP == after.Status.PodIP {
		t.Errorf("web moved from %s to %s, and a new pod got %s", before.Status.PodIP, after.Status.PodIP, fresh.Status.PodIP)
	}
	b.AwaitPod("once", "Failed Unknown")
	if again := b.AwaitPod("late", "Failed DeadlineExceeded Completed"); again.ResourceVersion != finished.ResourceVersion {
		t.Errorf("a finished pod was written again: %v", &again.Status)
	}
	b.Kubectl("wait", "node/node-2", "--for=condition=Ready")
}
