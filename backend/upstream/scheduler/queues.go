package scheduler

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler/backend/queue"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

const (
	queuePeriod = 250 * time.Millisecond
	// listed is how many pods of a queue are named.
	listed = 100
)

type tappedQueue struct {
	queue.SchedulingQueue
	send func(tap.Record)
}

// Run is called once this scheduler leads. A standby has queues too, and works on none.
func (q tappedQueue) Run(logger klog.Logger) {
	q.SchedulingQueue.Run(logger)
	go func() {
		var last wire.Queues
		for tick := time.Tick(queuePeriod); ; <-tick {
			now := wire.Queues{Running: true, Active: describe(q.PodsInActiveQ()), Backoff: describe(q.PodsInBackoffQ()), Unschedulable: describe(slices.DeleteFunc(q.UnschedulablePods(), isGated))}
			if !reflect.DeepEqual(now, last) {
				last = now
				q.send(tap.Record{Queues: &now})
			}
		}
	}()
}

// isGated is true of a pod that is kept with the unschedulable ones, but was never tried.
// The scheduler's own metrics count it apart too.
func isGated(pod *v1.Pod) bool { return len(pod.Spec.SchedulingGates) > 0 }

func describe(pods []*v1.Pod) wire.Queue {
	slices.SortFunc(pods, func(a, b *v1.Pod) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace))
	})
	described := wire.Queue{Count: len(pods)}
	for _, pod := range pods[:min(len(pods), listed)] {
		described.Pods = append(described.Pods, reference(pod))
	}
	return described
}

func reference(pod *v1.Pod) wire.ObjectRef {
	return wire.ObjectRef{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: string(pod.UID)}
}
