package node

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/kubernetes"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	kubetypes "k8s.io/kubernetes/pkg/kubelet/types"
)

// publisher brings one pod's status in the API into line with its worker's, and
// completes the pod's deletion. The worker never waits for it: a status that is
// overtaken before its turn is skipped.
type publisher struct {
	client  kubernetes.Interface
	static  bool
	changed signal

	mu sync.Mutex
	// target is the pod, or its mirror, as the watch has it. It is nil while
	// there is no mirror.
	target *v1.Pod
	latest *v1.PodStatus
	// first is tried once even if it is overtaken, so that watchers see the
	// ContainerCreating of a pod that starts in a millisecond.
	first   *v1.PodStatus
	final   bool
	stopped bool

	// patched belongs to publish. It is the answer to the last patch, which
	// is newer than target until the watch catches up.
	patched *v1.Pod
}

func newPublisher(client kubernetes.Interface, static bool) *publisher {
	return &publisher{client: client, static: static, changed: newSignal()}
}

func (p *publisher) report(status *v1.PodStatus, final bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.latest == nil && !p.static && !final {
		p.first = status
	}
	p.latest, p.final = status, final
	p.changed.raise()
}

func (p *publisher) setTarget(target *v1.Pod) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if target != p.target {
		p.target = target
		p.changed.raise()
	}
}

// stop lets a request in flight finish, since it may be the very delete that
// removed the pod.
func (p *publisher) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stopped = true
	p.changed.raise()
}

func (p *publisher) publish(ctx context.Context) (time.Duration, error) {
	p.mu.Lock()
	target, status, final, stopped := p.target, p.latest, p.final, p.stopped
	if p.first != nil {
		status, final, p.first = p.first, false, nil
		p.changed.raise()
	}
	p.mu.Unlock()
	if stopped {
		return 0, errDone
	}
	if target == nil || status == nil {
		return 0, nil
	}
	if p.patched != nil && p.patched.UID == target.UID {
		if order, err := resourceversion.CompareResourceVersion(p.patched.ResourceVersion, target.ResourceVersion); err == nil && order > 0 {
			target = p.patched
		} else {
			p.patched = nil
		}
	}

	deleted := final && !p.static && target.DeletionTimestamp != nil
	switch err := p.patch(ctx, target, status); {
	case apierrors.IsNotFound(err):
		return 0, nil
	case apierrors.IsInvalid(err) && deleted:
		// A pod that was written into etcd can be too broken to take any status.
	case err != nil:
		return 0, fmt.Errorf("posting the status of pod %s: %w", target.Name, err)
	}
	if deleted {
		return 0, cmp.Or(deleteNow(ctx, p.client, target), errDone)
	}
	return 0, nil
}

// patch writes nothing if target has that status already.
func (p *publisher) patch(ctx context.Context, target *v1.Pod, status *v1.PodStatus) error {
	// With the UID in it, the patch cannot land on a newer pod of the same name.
	identity := metav1.ObjectMeta{UID: target.UID}
	patch, err := diff(&v1.Pod{Status: target.Status}, &v1.Pod{ObjectMeta: identity, Status: merge(&target.Status, status)})
	if err != nil || string(patch) == fmt.Sprintf(`{"metadata":{"uid":%q}}`, target.UID) {
		return err
	}
	patched, err := p.client.CoreV1().Pods(target.Namespace).Patch(ctx, target.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status")
	if err == nil {
		p.patched = patched
	}
	return err
}

// merge returns own with the parts of stored that belong to others.
func merge(stored, own *v1.PodStatus) v1.PodStatus {
	_, evicted := podutil.GetPodCondition(own, v1.DisruptionTarget)
	owned := func(c v1.PodCondition) bool {
		return kubetypes.PodConditionByKubelet(c.Type) || evicted != nil && c.Type == evicted.Type
	}
	merged := *own
	merged.Conditions = slices.Concat(
		slices.DeleteFunc(slices.Clone(stored.Conditions), owned),
		slices.DeleteFunc(slices.Clone(own.Conditions), func(c v1.PodCondition) bool { return !owned(c) }),
	)
	// The API server fixes the class at creation, and a pod written into etcd may have none.
	merged.QOSClass = stored.QOSClass
	merged.ResourceClaimStatuses = stored.ResourceClaimStatuses
	merged.ExtendedResourceClaimStatus = stored.ExtendedResourceClaimStatus
	merged.NodeAllocatableResourceClaimStatuses = stored.NodeAllocatableResourceClaimStatuses
	return merged
}
