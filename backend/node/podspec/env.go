package podspec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/api/v1/resource"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"
	"k8s.io/kubernetes/pkg/fieldpath"
	"k8s.io/kubernetes/pkg/kubelet/envvars"
	"k8s.io/kubernetes/third_party/forked/golang/expansion"

	"controlplane.example/playground/backend/node/object"
)

// sizeLimit is the kernel's usual room for arguments and variables. Without it a
// few lines of A=$(B)$(B) would fill the node's memory.
const sizeLimit = 2 << 20

var errTooLong = errors.New("argument list too long: command, args and env come to more than 2 MiB")

// environment is a container's variables, with the bytes that they have taken.
type environment struct {
	values map[string]string
	size   int
}

func (e *environment) set(name, value string) {
	if e.size += len(name) + len(value); e.size <= sizeLimit {
		e.values[name] = value
	}
}

func (e *environment) expand(text string) string {
	lookup := expansion.MappingFuncFor(e.values)
	return expansion.Expand(text, func(name string) string {
		value := lookup(name)
		if e.size += len(value); e.size > sizeLimit {
			return ""
		}
		return value
	})
}

func (e *environment) expandAll(words []string) (expanded []string) {
	for _, word := range words {
		expanded = append(expanded, e.expand(word))
	}
	return expanded
}

// ExpandStatic expands the command of an exec probe, which sees only the values
// that stand in the spec.
func ExpandStatic(command []string, c *v1.Container) []string {
	env := &environment{values: map[string]string{}}
	for _, variable := range c.Env {
		env.set(variable.Name, variable.Value)
	}
	return env.expandAll(command)
}

func (in Inputs) environment(pod *v1.Pod, c *v1.Container) (*environment, error) {
	env := &environment{values: map[string]string{}}
	for _, variable := range envvars.FromServices(linkedServices(pod, in.Services)) {
		env.set(variable.Name, variable.Value)
	}
	for _, source := range c.EnvFrom {
		var data object.Data
		var err error
		if ref := source.ConfigMapRef; ref != nil {
			data, err = in.Objects(object.ConfigMap, ref.Name, ref.Optional)
		} else if ref := source.SecretRef; ref != nil {
			data, err = in.Objects(object.Secret, ref.Name, ref.Optional)
		}
		if err != nil {
			return nil, err
		}
		for name, value := range data.Values {
			env.set(source.Prefix+name, value)
		}
	}
	for _, variable := range c.Env {
		if variable.ValueFrom == nil {
			env.set(variable.Name, env.expand(variable.Value))
			continue
		}
		value, found, err := in.resolve(variable.ValueFrom, pod, c)
		if err != nil {
			return nil, err
		}
		if found {
			env.set(variable.Name, value)
		}
	}
	return env, nil
}

// linkedServices puts the API server's Service first, so that one of the same
// name in the pod's namespace overrides it.
func linkedServices(pod *v1.Pod, all []*v1.Service) (linked []*v1.Service) {
	for _, s := range all {
		switch {
		case !helper.IsServiceIPSet(s) || len(s.Spec.Ports) == 0:
		case s.Namespace == v1.NamespaceDefault && s.Name == "kubernetes":
			linked = slices.Insert(linked, 0, s)
		case s.Namespace == pod.Namespace && !is(pod.Spec.EnableServiceLinks, false):
			linked = append(linked, s)
		}
	}
	return linked
}

// resolve finds nothing, without an error, for an optional key that is missing.
func (in Inputs) resolve(from *v1.EnvVarSource, pod *v1.Pod, c *v1.Container) (value string, found bool, err error) {
	key := func(kind object.Kind, name, key string, optional *bool) (string, bool, error) {
		data, err := in.Objects(kind, name, optional)
		value, found := data.Values[key]
		if err == nil && !found && !is(optional, true) {
			err = fmt.Errorf("couldn't find key %s in %s %s/%s", key, kind, pod.Namespace, name)
		}
		return value, found, err
	}
	switch {
	case from.ConfigMapKeyRef != nil:
		return key(object.ConfigMap, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional)
	case from.SecretKeyRef != nil:
		return key(object.Secret, from.SecretKeyRef.Name, from.SecretKeyRef.Key, from.SecretKeyRef.Optional)
	case from.FieldRef != nil:
		value, err = in.field(pod, from.FieldRef.FieldPath)
	case from.ResourceFieldRef != nil:
		value, err = ResourceField(pod, cmp.Or(from.ResourceFieldRef.ContainerName, c.Name), from.ResourceFieldRef, in.Allocatable)
	default:
		err = errors.New("valueFrom names no source")
	}
	return value, err == nil, err
}

// ResourceField gives a missing limit as the pod's own, or else as all of the node.
func ResourceField(pod *v1.Pod, container string, ref *v1.ResourceFieldSelector, allocatable v1.ResourceList) (string, error) {
	ceiling := v1.ResourceList{}
	for _, list := range []v1.ResourceList{allocatable, podLimits(pod)} {
		for name, quantity := range list {
			ceiling[name] = quantity
		}
	}
	return resource.ExtractResourceValueByContainerNameAndNodeAllocatable(ref, pod, container, ceiling)
}

func (in Inputs) field(pod *v1.Pod, path string) (string, error) {
	switch path {
	case "spec.nodeName":
		return pod.Spec.NodeName, nil
	case "spec.serviceAccountName":
		return pod.Spec.ServiceAccountName, nil
	case "status.hostIP", "status.hostIPs":
		return in.NodeIP.String(), nil
	case "status.podIP", "status.podIPs":
		return in.PodIP.String(), nil
	}
	return fieldpath.ExtractFieldPathAsString(pod, path)
}
