package pod

import (
	"context"
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

func (b *box) byName() string { return metav1.ObjectNameField + "=" + b.name() }

// find returns the sandbox's pod, or nil, and a version from which to follow it. The pod's
// own may be too old for that.
func (b *box) find(ctx context.Context) (_ *v1.Pod, version string, _ error) {
	found, err := b.pods.List(ctx, metav1.ListOptions{FieldSelector: b.byName()})
	if err != nil || len(found.Items) == 0 {
		return nil, "", err
	}
	return &found.Items[0], found.ResourceVersion, nil
}

// follow shows each change of the pod to isDone.
func (b *box) follow(ctx context.Context, version string, isDone func(_ *v1.Pod, isGone bool) (bool, error)) error {
	watcher := &cache.ListWatch{WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		options.FieldSelector = b.byName()
		return b.pods.Watch(ctx, options)
	}}
	_, err := watchtools.Until(quietly(ctx), version, watcher, func(event watch.Event) (bool, error) {
		pod, isPod := event.Object.(*v1.Pod)
		if !isPod {
			return false, apierrors.FromObject(event.Object)
		}
		return isDone(pod, event.Type == watch.Deleted)
	})
	return err
}

// start replaces the sandbox's pod, and returns once the new one runs. It makes the claim if need be.
func (b *box) start(ctx context.Context, pod *v1.Pod) error {
	if _, err := b.halt(ctx); err != nil {
		return err
	}
	// A full quota would refuse even a claim that exists.
	hasClaim, err := b.hasClaim(ctx)
	if err == nil && !hasClaim {
		_, err = b.claims.Create(ctx, b.claimSpec(), metav1.CreateOptions{})
	}
	if err == nil {
		pod, err = b.pods.Create(ctx, pod, metav1.CreateOptions{})
	}
	if err != nil {
		return err
	}
	return b.awaitStart(ctx, pod, pod.ResourceVersion)
}

func (b *box) awaitStart(ctx context.Context, pod *v1.Pod, version string) error {
	if started, err := b.hasStarted(pod); started || err != nil {
		return err
	}
	err := b.follow(ctx, version, func(now *v1.Pod, isGone bool) (bool, error) {
		if pod = now; isGone {
			return false, errors.New("the pod was deleted")
		}
		return b.hasStarted(pod)
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("the pod has not started: %s", whyPending(pod))
	}
	return err
}

func (b *box) hasClaim(ctx context.Context) (bool, error) {
	found, err := b.claims.List(ctx, metav1.ListOptions{FieldSelector: b.byName()})
	switch {
	case err != nil || len(found.Items) == 0:
		return false, err
	case found.Items[0].DeletionTimestamp != nil:
		return false, fmt.Errorf("the claim %s is being deleted", b.name())
	}
	return true, nil
}

// dismiss deletes this pod and no later one. It never forces that: a pod whose node is silent
// may still be writing to the volume.
func (f *fleet) dismiss(ctx context.Context, pod *v1.Pod) error {
	err := f.pods.Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID)))
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// halt returns once the sandbox has no pod, with the last state of the one that it had, if any.
func (b *box) halt(ctx context.Context) (*v1.Pod, error) {
	last, version, err := b.find(ctx)
	if last == nil {
		return nil, err
	}
	if err := b.dismiss(ctx, last); err != nil {
		return nil, err
	}
	err = b.follow(ctx, version, func(now *v1.Pod, isGone bool) (bool, error) {
		last = now
		return isGone, nil
	})
	if err != nil {
		return nil, fmt.Errorf("the pod has not ended on the node %s: %w", last.Spec.NodeName, err)
	}
	return last, nil
}

// remove takes the claim last, so that List shows a removal that was cut short.
func (b *box) remove(ctx context.Context) error {
	if _, err := b.halt(ctx); err != nil {
		return err
	}
	if err := b.claims.Delete(ctx, b.name(), metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}
