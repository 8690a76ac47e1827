// Package eviction decides, as the kubelet does, when a node is short of memory
// or disk, and which pod must go. It measures nothing and stops nothing.
package eviction

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	kubetypes "k8s.io/kubernetes/pkg/kubelet/types"
)

const (
	// Reason is that of an evicted pod, and of its Event.
	Reason = "Evicted"
	// Threshold is the kubelet's default for memory.available.
	Threshold = 100 << 20
	// TransitionPeriod is how long a pressure condition outlasts the shortage. The
	// kubelet's is 5 minutes.
	TransitionPeriod = 30 * time.Second
)

// Candidate is a running pod, with the working set of each container in bytes.
type Candidate struct {
	Pod    *v1.Pod
	Memory map[string]int64
}

func (c Candidate) used() (sum int64) {
	for _, bytes := range c.Memory {
		sum += bytes
	}
	return sum
}

// excess is what the pod uses beyond its request.
func (c Candidate) excess() int64 {
	requests := resourcehelper.PodRequests(c.Pod, resourcehelper.PodResourcesOptions{})
	return c.used() - requests.Memory().Value()
}

// Available is what the pods leave of capacity.
func Available(capacity int64, pods []Candidate) int64 {
	for _, c := range pods {
		capacity -= c.used()
	}
	return max(capacity, 0)
}

// Victim ranks pods that use more than they request first, then those of lower
// priority, then those that are further above their request. It passes over
// static and critical pods, and returns -1 if no other is left.
func Victim(pods []Candidate) int {
	within := func(c Candidate) int64 { return 1 - min(max(c.excess(), 0), 1) }
	victim := -1
	for i, c := range pods {
		if kubetypes.IsCriticalPod(c.Pod) {
			continue
		}
		if victim < 0 || cmp.Or(
			cmp.Compare(within(c), within(pods[victim])),
			cmp.Compare(corev1helpers.PodPriority(c.Pod), corev1helpers.PodPriority(pods[victim].Pod)),
			cmp.Compare(pods[victim].excess(), c.excess()),
		) < 0 {
			victim = i
		}
	}
	return victim
}

// DiskVictim is [Victim] for pods whose use of the disk is unknown, which leaves
// their priority to rank them by.
func DiskVictim(pods []Candidate) int {
	victim := -1
	for i, c := range pods {
		if !kubetypes.IsCriticalPod(c.Pod) && (victim < 0 || corev1helpers.PodPriority(c.Pod) < corev1helpers.PodPriority(pods[victim].Pod)) {
			victim = i
		}
	}
	return victim
}

// DiskMessage is [Message] for a disk of that size of which 5% is free, where the
// kubelet's default for nodefs.available is 10%.
func DiskMessage(size int64) string { return lowOn(v1.ResourceEphemeralStorage, size/10, size/20) }

func lowOn(name v1.ResourceName, threshold, available int64) string {
	return fmt.Sprintf("The node was low on resource: %s. Threshold quantity: %s, available: %s. ", name, quantity(threshold), quantity(available))
}

// Message tells an evicted pod why.
func Message(victim Candidate, available int64) string {
	var message strings.Builder
	message.WriteString(lowOn(v1.ResourceMemory, Threshold, available))
	for c := range podutil.ContainerIter(&victim.Pod.Spec, podutil.InitContainers|podutil.Containers) {
		if used, request := victim.Memory[c.Name], c.Resources.Requests.Memory(); used > request.Value() {
			fmt.Fprintf(&message, "Container %s was using %s, request is %s, has larger consumption of memory. ", c.Name, quantity(used), request)
		}
	}
	return message.String()
}

// quantity rounds to whole KiB, as the kernel's counts of pages do.
func quantity(bytes int64) string {
	return resource.NewQuantity(bytes&^1023, resource.BinarySI).String()
}

// Admits reports whether a node with these pressure conditions takes on a pod of that class.
func Admits(pod *v1.Pod, class v1.PodQOSClass, pressures []v1.NodeConditionType) bool {
	if len(pressures) == 0 || kubetypes.IsCriticalPod(pod) {
		return true
	}
	if slices.Contains(pressures, v1.NodeDiskPressure) {
		return false
	}
	return class != v1.PodQOSBestEffort ||
		slices.ContainsFunc(pod.Spec.Tolerations, func(t v1.Toleration) bool {
			matches := t.Key == v1.TaintNodeMemoryPressure && t.Value == "" || t.Key == "" && t.Operator == v1.TolerationOpExists
			return matches && (t.Effect == "" || t.Effect == v1.TaintEffectNoSchedule)
		})
}
