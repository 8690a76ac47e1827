// Package picture reads the objects that the page draws straight from etcd, so
// that the picture needs no API server and shows writes that bypass it.
package picture

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"

	"controlplane.example/playground/backend/wire"
)

// drawn lists the key prefixes of the kinds in the picture.
var drawn = []string{
	"/registry/minions/", "/registry/pods/", "/registry/deployments/", "/registry/replicasets/",
	"/registry/statefulsets/", "/registry/daemonsets/", "/registry/jobs/",
	"/registry/services/specs/", "/registry/endpointslices/",
}

func isDrawn(key string) bool {
	return slices.ContainsFunc(drawn, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// decode returns nil for a kind that is not drawn, and for a value that the API
// server could not read without a key either, such as an encrypted one.
func decode(key string, value []byte, revision int64) *wire.Object {
	if !isDrawn(key) {
		return nil
	}
	decoded, kind, err := scheme.Codecs.UniversalDeserializer().Decode(value, nil, nil)
	meta, ok := decoded.(metav1.Object)
	if err != nil || !ok {
		return nil
	}
	object := &wire.Object{
		Key: key, Kind: kind.Kind, Namespace: meta.GetNamespace(), Name: meta.GetName(), UID: string(meta.GetUID()),
		Revision: revision, Terminating: meta.GetDeletionTimestamp() != nil,
	}
	if owner := metav1.GetControllerOfNoCopy(meta); owner != nil {
		object.Owner = string(owner.UID)
	}
	switch o := decoded.(type) {
	case *v1.Node:
		object.Node = node(o)
	case *v1.Pod:
		object.Pod = pod(o)
	case *appsv1.Deployment:
		object.Workload = workload(o.Spec.Replicas, o.Status.ReadyReplicas)
	case *appsv1.ReplicaSet:
		object.Workload = workload(o.Spec.Replicas, o.Status.ReadyReplicas)
	case *appsv1.StatefulSet:
		object.Workload = workload(o.Spec.Replicas, o.Status.ReadyReplicas)
	case *appsv1.DaemonSet:
		object.Workload = workload(&o.Status.DesiredNumberScheduled, o.Status.NumberReady)
	case *batchv1.Job:
		object.Workload = workload(o.Spec.Completions, o.Status.Succeeded)
	case *v1.Service:
		object.Service = service(o)
	case *discoveryv1.EndpointSlice:
		object.Slice = slice(o)
	default:
		return nil
	}
	return object
}

func workload(desired *int32, ready int32) *wire.Workload {
	return &wire.Workload{Desired: int(ptr.Deref(desired, 1)), Ready: int(ready)}
}

func node(n *v1.Node) *wire.Node {
	_, controlPlane := n.Labels["node-role.kubernetes.io/control-plane"]
	drawn := &wire.Node{
		Allocatable:  resources(n.Status.Allocatable),
		ControlPlane: controlPlane, Unschedulable: n.Spec.Unschedulable, Zone: n.Labels[v1.LabelTopologyZone],
		CPU: n.Status.Capacity.Cpu().String(), Memory: n.Status.Capacity.Memory().String(),
	}
	for _, c := range n.Status.Conditions {
		switch {
		case c.Status != v1.ConditionTrue:
		case c.Type == v1.NodeReady:
			drawn.Ready = true
		default:
			drawn.Troubles = append(drawn.Troubles, string(c.Type))
		}
	}
	return drawn
}

func resources(list v1.ResourceList) wire.Resources {
	return wire.Resources{MilliCPU: list.Cpu().MilliValue(), Bytes: list.Memory().Value()}
}

func service(s *v1.Service) *wire.Service {
	drawn := &wire.Service{Type: string(s.Spec.Type), ClusterIP: s.Spec.ClusterIP}
	for _, port := range s.Spec.Ports {
		drawn.Ports = append(drawn.Ports, int(port.Port))
		if port.NodePort != 0 {
			drawn.NodePorts = append(drawn.NodePorts, int(port.NodePort))
		}
	}
	if ingress := s.Status.LoadBalancer.Ingress; len(ingress) > 0 {
		drawn.LoadBalancer = cmp.Or(ingress[0].IP, ingress[0].Hostname)
	}
	return drawn
}

func slice(s *discoveryv1.EndpointSlice) *wire.Slice {
	drawn := &wire.Slice{Service: s.Labels[discoveryv1.LabelServiceName]}
	for _, endpoint := range s.Endpoints {
		e := wire.Endpoint{IP: strings.Join(endpoint.Addresses, ","), Ready: ptr.Deref(endpoint.Conditions.Ready, true)}
		if endpoint.TargetRef != nil {
			e.PodUID = string(endpoint.TargetRef.UID)
		}
		drawn.Endpoints = append(drawn.Endpoints, e)
	}
	return drawn
}
