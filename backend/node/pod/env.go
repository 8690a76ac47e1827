package pod

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/api/v1/resource"
	"k8s.io/kubernetes/pkg/fieldpath"
	"k8s.io/kubernetes/third_party/forked/golang/expansion"

	"controlplane.example/playground/backend/runtime"
)

// containerSpec resolves c's environment, and expands it in the command and arguments.
func (s *state) containerSpec(c *v1.Container, allocatable v1.ResourceList, objects *objects) (runtime.ContainerSpec, error) {
	spec := runtime.ContainerSpec{Name: c.Name, Image: c.Image}
	env := map[string]string{}
	for _, source := range c.EnvFrom {
		var data map[string]string
		var err error
		if ref := source.ConfigMapRef; ref != nil {
			data, err = objects.get(kindConfigMap, ref.Name, ref.Optional)
		} else if ref := source.SecretRef; ref != nil {
			data, err = objects.get(kindSecret, ref.Name, ref.Optional)
		}
		if err != nil {
			return spec, err
		}
		for name, value := range data {
			env[source.Prefix+name] = value
		}
	}
	lookup := expansion.MappingFuncFor(env)
	for _, variable := range c.Env {
		if variable.ValueFrom == nil {
			env[variable.Name] = expansion.Expand(variable.Value, lookup)
			continue
		}
		value, found, err := s.resolve(variable.ValueFrom, c, allocatable, objects)
		if err != nil {
			return spec, err
		}
		if found {
			env[variable.Name] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		spec.Env = append(spec.Env, name+"="+env[name])
	}
	for _, word := range c.Command {
		spec.Command = append(spec.Command, expansion.Expand(word, lookup))
	}
	for _, word := range c.Args {
		spec.Args = append(spec.Args, expansion.Expand(word, lookup))
	}
	return spec, nil
}

// resolve finds nothing, without an error, for an optional key that is missing.
func (s *state) resolve(from *v1.EnvVarSource, c *v1.Container, allocatable v1.ResourceList, objects *objects) (value string, found bool, err error) {
	key := func(kind objectKind, name, key string, optional *bool) (string, bool, error) {
		data, err := objects.get(kind, name, optional)
		value, found := data[key]
		if err == nil && !found && !isTrue(optional) {
			err = fmt.Errorf("couldn't find key %s in %s %s/%s", key, kind, s.pod.Namespace, name)
		}
		return value, found, err
	}
	switch {
	case from.ConfigMapKeyRef != nil:
		return key(kindConfigMap, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional)
	case from.SecretKeyRef != nil:
		return key(kindSecret, from.SecretKeyRef.Name, from.SecretKeyRef.Key, from.SecretKeyRef.Optional)
	case from.FieldRef != nil:
		value, err = s.field(from.FieldRef.FieldPath)
	case from.ResourceFieldRef != nil:
		name := cmp.Or(from.ResourceFieldRef.ContainerName, c.Name)
		value, err = resource.ExtractResourceValueByContainerNameAndNodeAllocatable(from.ResourceFieldRef, s.pod, name, allocatable)
	default:
		err = errors.New("the playground's nodes do not support fileKeyRef yet")
	}
	return value, err == nil, err
}

func (s *state) field(path string) (string, error) {
	switch path {
	case "spec.nodeName":
		return s.pod.Spec.NodeName, nil
	case "spec.serviceAccountName":
		return s.pod.Spec.ServiceAccountName, nil
	case "status.hostIP", "status.hostIPs":
		return s.hostIP.String(), nil
	case "status.podIP", "status.podIPs":
		return s.ip.String(), nil
	}
	return fieldpath.ExtractFieldPathAsString(s.pod, path)
}
