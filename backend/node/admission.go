package node

import (
	"cmp"
	"context"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"controlplane.example/playground/backend/node/pod"
)

// recheckTimeout bounds the one request that can hold up other pods' admission.
const recheckTimeout = time.Second

func (a *Agent) admit(ctx context.Context, p *v1.Pod) *pod.Rejection {
	var active []*v1.Pod
	for _, m := range a.pods {
		// A static pod does not compete with the version of itself that it replaces.
		if other := m.worker.Pod(); m.active() && fullName(other) != fullName(p) {
			active = append(active, other)
		}
	}
	rejection := pod.Admit(p, a.currentNode(), active)
	if rejection == nil || !a.isRegistered() {
		return rejection
	}
	// The scheduler may have seen a new label or resource before our watch did.
	ctx, cancel := context.WithTimeout(ctx, recheckTimeout)
	defer cancel()
	if node, err := a.client.CoreV1().Nodes().Get(ctx, a.cfg.Name, metav1.GetOptions{}); err == nil {
		return pod.Admit(p, a.withStatus(node), active)
	}
	return rejection
}

func (m *managedPod) active() bool {
	return !podutil.IsPodTerminal(m.worker.Pod()) && !m.worker.Failing()
}

// Resize posts a new capacity. As after a restart of the kubelet, the pods are
// admitted again from the oldest on, and those that no longer fit fail.
func (a *Agent) Resize(capacity v1.ResourceList) {
	a.size.Store(new(capacity.DeepCopy()))
	a.resized.Store(true)
	a.nodeChanged.raise()
	a.podsChanged.raise()
}

func (a *Agent) capacity() v1.ResourceList { return *a.size.Load() }

func (a *Agent) readmit() {
	all := slices.DeleteFunc(a.managed(), func(m *managedPod) bool { return !m.active() })
	// Static pods have no creation time, and so come first.
	slices.SortFunc(all, func(m, n *managedPod) int { return byAge(m.worker.Pod(), n.worker.Pod()) })
	allocatable := a.currentNode().Status.Allocatable
	var kept []*v1.Pod
	for _, m := range all {
		p := m.worker.Pod()
		if rejection := pod.Fit(p, allocatable, kept); rejection != nil && !m.publisher.static && p.DeletionTimestamp == nil {
			m.worker.Reject(rejection)
		} else {
			kept = append(kept, p)
		}
	}
	a.pressureChanged.raise()
}

func byAge(p, q *v1.Pod) int {
	return cmp.Or(p.CreationTimestamp.Compare(q.CreationTimestamp.Time), cmp.Compare(p.Name, q.Name))
}

// currentNode is the Node with the status that we would post now.
func (a *Agent) currentNode() *v1.Node {
	if node := a.watchedNode(); node != nil {
		return a.withStatus(node)
	}
	return a.node(time.Now())
}

func (a *Agent) withStatus(node *v1.Node) *v1.Node {
	return &v1.Node{ObjectMeta: node.ObjectMeta, Spec: node.Spec, Status: a.status(&node.Status, time.Now())}
}
