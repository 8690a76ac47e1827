package metrics

import (
	"context"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metrics "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"controlplane.example/playground/backend/node"
)

const (
	// A rate is taken over at least shortest and at most longest.
	shortest, longest = time.Second, 20 * time.Second
	// fresh is how long an answer is used again.
	fresh = 2 * time.Second
)

// sample is every running container's counters.
type sample struct {
	at   time.Time
	pods []node.PodUsage
	// cpu is by container ID.
	cpu map[string]time.Duration
}

// sampler reads counters only when asked, so that an idle cluster stays idle.
type sampler struct {
	read func(context.Context) []node.PodUsage

	mu           sync.Mutex
	before, last sample
}

func (s *sampler) take(ctx context.Context) {
	s.before, s.last = s.last, sample{pods: s.read(ctx), at: time.Now(), cpu: map[string]time.Duration{}}
	for _, pod := range s.last.pods {
		for _, c := range pod.Containers {
			s.last.cpu[c.ID] = c.CPU
		}
	}
}

// window returns two samples that are a fair time apart.
func (s *sampler) window(ctx context.Context) (before, after sample) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.last.at) > fresh {
		s.take(ctx)
		usable := s.last.at.Sub(s.before.at) < longest
		for id := range s.last.cpu {
			_, known := s.before.cpu[id]
			usable = usable && known
		}
		if !usable {
			time.Sleep(shortest)
			s.take(ctx)
		}
	}
	return s.before, s.last
}

// podMetrics returns false for a pod with a container that started within the window.
func podMetrics(pod node.PodUsage, before, after sample) (metrics.PodMetrics, bool) {
	window := after.at.Sub(before.at)
	m := metrics.PodMetrics{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Pod.Namespace, Name: pod.Pod.Name, Labels: pod.Pod.Labels, CreationTimestamp: metav1.NewTime(after.at)},
		Timestamp:  metav1.NewTime(after.at), Window: metav1.Duration{Duration: window},
	}
	for _, c := range pod.Containers {
		earlier, known := before.cpu[c.ID]
		if !known {
			return m, false
		}
		m.Containers = append(m.Containers, metrics.ContainerMetrics{Name: c.Name, Usage: v1.ResourceList{
			v1.ResourceCPU:    *resource.NewScaledQuantity(int64(float64(max(0, c.CPU-earlier))/window.Seconds()), resource.Nano),
			v1.ResourceMemory: *resource.NewQuantity(c.Memory, resource.BinarySI),
		}})
	}
	return m, len(m.Containers) > 0
}
