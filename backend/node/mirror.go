package node

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	kubetypes "k8s.io/kubernetes/pkg/kubelet/types"
)

// watchLag is how long a write is left to show in the watch before it is repeated.
const watchLag = 2 * time.Second

// mirrors keeps exactly one mirror pod for each static pod.
type mirrors struct {
	agent *Agent
	// written holds recent writes, under the UID of the static pod whose mirror
	// was created or of the mirror that was deleted.
	written map[string]time.Time
}

func (m *mirrors) reconcile(ctx context.Context) (again time.Duration, _ error) {
	maps.DeleteFunc(m.written, func(_ string, at time.Time) bool { return time.Since(at) >= watchLag })
	var errs []error
	once := func(p *v1.Pod, write func() error) {
		again = watchLag
		if _, recent := m.written[string(p.UID)]; recent {
			return
		}
		if err := write(); err != nil {
			errs = append(errs, fmt.Errorf("mirror pod %s: %w", p.Name, err))
			return
		}
		m.written[string(p.UID)] = time.Now()
	}

	_, stale := m.agent.boundPods()
	node := m.agent.watchedNode()
	for _, static := range m.agent.manifestPods() {
		switch mirror := stale[fullName(static)]; {
		case mirror == nil && node != nil:
			once(static, func() error {
				_, err := m.agent.client.CoreV1().Pods(static.Namespace).Create(ctx, mirrorOf(static, node), metav1.CreateOptions{})
				return err
			})
		case mirror != nil:
			delete(m.written, string(static.UID))
			if reflects(mirror, static) {
				delete(stale, fullName(static))
			}
		}
	}
	for _, mirror := range stale {
		once(mirror, func() error { return deleteNow(ctx, m.agent.client, mirror) })
	}
	return again, errors.Join(errs...)
}

// reflects reports whether mirror stands for this very version of static, and is staying.
func reflects(mirror, static *v1.Pod) bool {
	return mirror.DeletionTimestamp == nil && mirror.Annotations[kubetypes.ConfigMirrorAnnotationKey] == string(static.UID)
}

func mirrorOf(static *v1.Pod, node *v1.Node) *v1.Pod {
	mirror := static.DeepCopy()
	mirror.UID = ""
	mirror.Annotations[kubetypes.ConfigMirrorAnnotationKey] = string(static.UID)
	mirror.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID, Controller: new(true),
	}}
	return mirror
}

// deleteNow removes p from the API, but never a newer pod of the same name.
func deleteNow(ctx context.Context, client kubernetes.Interface, p *v1.Pod) error {
	err := client.CoreV1().Pods(p.Namespace).Delete(ctx, p.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      metav1.NewUIDPreconditions(string(p.UID)),
	})
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}
