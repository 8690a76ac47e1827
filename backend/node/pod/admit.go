package pod

import (
	"fmt"
	"maps"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper/qos"

	"controlplane.example/playground/backend/node/eviction"
	"controlplane.example/playground/backend/wire"
)

// Rejection is why a node does not take a pod.
type Rejection struct {
	Reason, Message string
}

const rejectedPrefix = "Pod was rejected: "

// Admit returns nil if node can take pod beside the active ones. It repeats the
// scheduler's checks, which a pod that names its node never went through.
func Admit(pod *v1.Pod, node *v1.Node, active []*v1.Pod) *Rejection {
	var pressures []v1.NodeConditionType
	for _, c := range node.Status.Conditions {
		if (c.Type == v1.NodeMemoryPressure || c.Type == v1.NodeDiskPressure) && c.Status == v1.ConditionTrue {
			pressures = append(pressures, c.Type)
		}
	}
	if !eviction.Admits(pod, qos.GetPodQOS(pod), pressures) {
		return &Rejection{eviction.Reason, fmt.Sprintf("The node had condition: %v. ", pressures)}
	}
	if os := pod.Spec.OS; os != nil && os.Name != v1.Linux {
		return &Rejection{"PodOSNotSupported", "Failed to admit pod as the OS field doesn't match node OS"}
	}
	if rejection := Fit(pod, node.Status.Allocatable, active); rejection != nil {
		return rejection
	}
	if matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node); !matches {
		return failedPredicate("NodeAffinity", "node(s) didn't match Pod's node affinity/selector")
	}
	if slices.ContainsFunc(active, func(other *v1.Pod) bool { return hostPortsClash(pod, other) }) {
		return failedPredicate("NodePorts", "node(s) didn't have free ports for the requested pod ports")
	}
	evicts := func(t *v1.Taint) bool { return t.Effect == v1.TaintEffectNoExecute }
	if _, found := corev1helpers.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, pod.Spec.Tolerations, evicts, true); found {
		return failedPredicate("TaintToleration", "node(s) had taints that the pod didn't tolerate")
	}
	return nil
}

func hostPortsClash(p, q *v1.Pod) bool {
	everywhere := func(ip string) bool { return ip == "" || ip == "0.0.0.0" }
	for _, a := range hostPorts(p) {
		for _, b := range hostPorts(q) {
			if a.HostPort == b.HostPort && a.Protocol == b.Protocol && (a.HostIP == b.HostIP || everywhere(a.HostIP) || everywhere(b.HostIP)) {
				return true
			}
		}
	}
	return false
}

// hostPorts leaves out those of init containers that have ended before the others start.
func hostPorts(pod *v1.Pod) (ports []v1.ContainerPort) {
	for c, kind := range podutil.ContainerIter(&pod.Spec, podutil.InitContainers|podutil.Containers) {
		for _, port := range c.Ports {
			if port.HostPort > 0 && (kind == podutil.Containers || podutil.IsRestartableInitContainer(c)) {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

func failedPredicate(name, why string) *Rejection {
	return &Rejection{name, fmt.Sprintf("Predicate %s failed: %s", name, why)}
}

// Fit is the part of [Admit] that counts resources.
func Fit(pod *v1.Pod, allocatable v1.ResourceList, active []*v1.Pod) *Rejection {
	used := map[v1.ResourceName]int64{}
	for _, other := range active {
		for name, quantity := range requests(other) {
			used[name] += amount(name, quantity)
		}
	}
	wanted := requests(pod)
	// Any other resource counts only if the node advertises it.
	names := []v1.ResourceName{v1.ResourcePods, v1.ResourceCPU, v1.ResourceMemory}
	for _, name := range append(names, slices.Sorted(maps.Keys(wanted))...) {
		capacity, advertised := allocatable[name]
		request, limit := amount(name, wanted[name]), amount(name, capacity)
		if advertised && request > 0 && request > limit-used[name] {
			return &Rejection{"OutOf" + string(name), fmt.Sprintf(
				"Node didn't have enough resource: %s, requested: %d, used: %d, capacity: %d", name, request, used[name], limit)}
		}
	}
	return nil
}

func requests(pod *v1.Pod) v1.ResourceList {
	list := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	list[v1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	return list
}

func amount(name v1.ResourceName, quantity resource.Quantity) int64 {
	if name == v1.ResourceCPU {
		return quantity.MilliValue()
	}
	return quantity.Value()
}

func (r *Rejection) status(pod *v1.Pod, startTime metav1.Time) *v1.PodStatus {
	return &v1.PodStatus{
		ObservedGeneration: pod.Generation,
		Phase:              v1.PodFailed,
		Reason:             r.Reason,
		Message:            rejectedPrefix + r.Message,
		StartTime:          &startTime,
		QOSClass:           qos.GetPodQOS(pod),
	}
}

func (w *Worker) announceRejection() {
	r := w.cfg.Rejection
	w.cfg.Node.Addresses.Release(Identity(w.pod))
	w.event(nil, v1.EventTypeWarning, r.Reason, r.Message)
	w.step(wire.StepAdmit, nil, time.Now()).ended(wire.OutcomeRefused, r.Message, "rejects %s: %s", w.pod.Name, r.Reason)
}

func (w *Worker) announceAdmission() {
	step := w.step(wire.StepAdmit, nil, time.Now())
	switch {
	case w.cfg.Static:
		step.done("takes on the static pod %s from its manifest file", w.pod.Name)
	case w.pod.Status.StartTime != nil:
		step.done("has restarted, and takes on %s again", w.pod.Name)
	default:
		step.done("checks that %s fits, and takes it on", w.pod.Name)
	}
	if w.pod.Status.PodIP != "" {
		w.announceSandboxChanged()
	}
}
