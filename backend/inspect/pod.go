package inspect

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"controlplane.example/playground/backend/archive"
	"controlplane.example/playground/backend/wire"
)

// Surroundings is what is known of the cluster beside its objects.
type Surroundings struct {
	Components []wire.Component
	Queues     wire.Queues
	// Held reports whether a write to the pod waits at a breakpoint.
	Held func(wire.ObjectRef) (wire.Held, bool)
}

func isPod(object *unstructured.Unstructured) bool {
	return object.GetAPIVersion() == "v1" && object.GetKind() == "Pod"
}

func (in *Inspector) pod(pod *v1.Pod, seen wire.Inspected, victims []wire.Link, around Surroundings) *wire.PodDetails {
	details := &wire.PodDetails{Victims: victims}
	for _, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		details.Containers = append(details.Containers, container.Name)
	}
	if attempt, ok := in.attempts.Get(string(pod.UID)); ok {
		// An earlier revision without a node comes before the attempt that found one.
		if e := attempt.(*wire.Event); !seen.Past || e.Placement.Node == pod.Spec.NodeName {
			details.Attempt = e
		}
	}
	c := &inquiry{pod: pod, events: seen.Events, victims: victims, present: !seen.Past, around: around}
	if c.present {
		if node, ok := in.find(wire.ObjectRef{Kind: "Node", Name: pod.Spec.NodeName}); ok && !node.Deleted {
			c.node = as[v1.Node](node.Unstructured)
		}
	}
	if !podutil.IsPodReady(pod) || pod.DeletionTimestamp != nil || c.present && c.node == nil {
		details.Why = c.why()
	}
	return details
}

func (in *Inspector) victims(uid string) (victims []wire.Link) {
	// The scheduler names the preemptor only in its Event on each victim.
	for _, f := range decodeAll(in.mentioning(uid, true)) {
		if e := as[v1.Event](f.Unstructured); e.Reason == "Preempted" && strings.Contains(e.Message, uid) {
			victim := e.InvolvedObject
			victims = append(victims, wire.Link{
				Key:    archive.Prefix + "pods/" + victim.Namespace + "/" + victim.Name,
				Object: wire.ObjectRef{Kind: victim.Kind, Namespace: victim.Namespace, Name: victim.Name, UID: string(victim.UID)},
			})
		}
	}
	return victims
}

// NodeOf returns the node that a pod is bound to.
func (in *Inspector) NodeOf(namespace, name string) string {
	if f, ok := in.find(wire.ObjectRef{Kind: "Pod", Namespace: namespace, Name: name}); ok {
		return as[v1.Pod](f.Unstructured).Spec.NodeName
	}
	return ""
}
