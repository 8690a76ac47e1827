package podspec

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubernetes/pkg/securitycontext"
	"k8s.io/kubernetes/third_party/forked/golang/expansion"

	"controlplane.example/playground/backend/node/object"
	"controlplane.example/playground/backend/runtime"
)

// Inputs is what a container's description depends on, besides its pod.
type Inputs struct {
	Place
	Objects object.Getter
	// Services are those of all namespaces.
	Services []*v1.Service
	// Volumes says of each volume of the sandbox whether it is read-only.
	Volumes map[string]bool
	// ImageUser is the image's USER.
	ImageUser string
}

// Process describes a container that runs as a host process, and so has only a
// command and variables.
func Process(pod *v1.Pod, c *v1.Container, in Inputs) (runtime.ContainerSpec, error) {
	spec, _, err := process(pod, c, in)
	return spec, err
}

func process(pod *v1.Pod, c *v1.Container, in Inputs) (runtime.ContainerSpec, *environment, error) {
	env, err := in.environment(pod, c)
	if err != nil {
		return runtime.ContainerSpec{}, nil, err
	}
	spec := runtime.ContainerSpec{Name: c.Name, Image: c.Image, Command: env.expandAll(c.Command), Args: env.expandAll(c.Args)}
	if env.size > sizeLimit {
		return runtime.ContainerSpec{}, nil, errTooLong
	}
	for _, name := range slices.Sorted(maps.Keys(env.values)) {
		spec.Env = append(spec.Env, name+"="+env.values[name])
	}
	return spec, env, nil
}

// Container describes one run of c, but for its Output and Target. An error is a
// CreateContainerConfigError.
func Container(pod *v1.Pod, c *v1.Container, in Inputs) (runtime.ContainerSpec, error) {
	spec, env, err := process(pod, c, in)
	if err != nil {
		return spec, err
	}
	spec.WorkingDir, spec.Resources = c.WorkingDir, Resources(pod, c)
	spec.Stdin, spec.StdinOnce, spec.TTY = c.Stdin, c.StdinOnce, c.TTY
	spec.TerminationMessagePath = path.Join("/", cmp.Or(c.TerminationMessagePath, v1.TerminationMessagePathDefault))
	for _, m := range c.VolumeMounts {
		readOnly, found := in.Volumes[m.Name]
		if !found {
			return spec, fmt.Errorf("cannot find volume %q to mount into container %q", m.Name, c.Name)
		}
		sub, err := subPath(m, env)
		if err != nil {
			return spec, err
		}
		spec.Mounts = append(spec.Mounts, runtime.Mount{Volume: m.Name, Path: path.Join("/", m.MountPath), SubPath: sub, ReadOnly: m.ReadOnly || readOnly})
	}
	spec.Security, err = security(pod, c, in.ImageUser)
	return spec, err
}

func subPath(m v1.VolumeMount, env *environment) (string, error) {
	sub := m.SubPath
	if m.SubPathExpr != "" {
		missing := sets.New[string]()
		expansion.Expand(m.SubPathExpr, func(name string) string {
			if env.values[name] == "" {
				missing.Insert(name)
			}
			return ""
		})
		if missing.Len() > 0 {
			return "", fmt.Errorf("missing value for %s", strings.Join(sets.List(missing), ", "))
		}
		sub = env.expand(m.SubPathExpr)
	}
	switch {
	case env.size > sizeLimit:
		return "", errTooLong
	case path.IsAbs(sub):
		return "", fmt.Errorf("error SubPath `%s` must not be an absolute path", sub)
	case slices.Contains(strings.Split(sub, "/"), ".."):
		return "", fmt.Errorf("unable to provision SubPath `%s`: must not contain '..'", sub)
	}
	return path.Join("/", sub)[1:], nil
}

// Resources gives a container that has no limit the one of its whole pod.
func Resources(pod *v1.Pod, c *v1.Container) runtime.Resources {
	own, shared := c.Resources.Limits, podLimits(pod)
	return runtime.Resources{
		MilliCPURequest: max(c.Resources.Requests.Cpu().MilliValue(), 0),
		MilliCPULimit:   max(cmp.Or(own.Cpu().MilliValue(), shared.Cpu().MilliValue()), 0),
		MemoryLimit:     max(cmp.Or(own.Memory().Value(), shared.Memory().Value()), 0),
	}
}

func podLimits(pod *v1.Pod) v1.ResourceList {
	if pod.Spec.Resources == nil {
		return nil
	}
	return pod.Spec.Resources.Limits
}

func security(pod *v1.Pod, c *v1.Container, imageUser string) (runtime.Security, error) {
	sc := securitycontext.DetermineEffectiveSecurityContext(pod, c)
	s := runtime.Security{User: sc.RunAsUser, Group: sc.RunAsGroup, ReadOnlyRoot: is(sc.ReadOnlyRootFilesystem, true)}
	if shared := pod.Spec.SecurityContext; shared != nil {
		if shared.FSGroup != nil {
			s.SupplementalGroups = []int64{*shared.FSGroup}
		}
		s.SupplementalGroups = append(s.SupplementalGroups, shared.SupplementalGroups...)
	}
	if sc.Capabilities != nil {
		s.DropCapabilities = capabilityNames(sc.Capabilities.Drop)
	}
	for _, name := range AddedCapabilities(c) {
		// Dropping one by name wins over adding it, as in containerd.
		if slices.Contains(runtime.DefaultCapabilities, name) && !slices.Contains(s.DropCapabilities, name) {
			s.KeepCapabilities = append(s.KeepCapabilities, name)
		}
	}
	if problem := rootProblem(sc.RunAsUser, imageUser); problem != "" && is(sc.RunAsNonRoot, true) {
		return s, fmt.Errorf("%s (pod: %q, container: %s)", problem, FullName(pod), c.Name)
	}
	return s, nil
}

// rootProblem is empty if the container is sure not to run as root.
func rootProblem(runAsUser *int64, imageUser string) string {
	name, _, _ := strings.Cut(imageUser, ":")
	switch id, err := strconv.ParseUint(cmp.Or(name, "0"), 10, 31); {
	case is(runAsUser, 0):
		return "container's runAsUser breaks non-root policy"
	case runAsUser != nil:
	case err != nil:
		return fmt.Sprintf("container has runAsNonRoot and image has non-numeric user (%s), cannot verify user is non-root", name)
	case id == 0:
		return "container has runAsNonRoot and image will run as root"
	}
	return ""
}

// AddedCapabilities returns what c asks for, in names such as NET_RAW.
func AddedCapabilities(c *v1.Container) []string {
	if c.SecurityContext == nil || c.SecurityContext.Capabilities == nil {
		return nil
	}
	return capabilityNames(c.SecurityContext.Capabilities.Add)
}

func capabilityNames(list []v1.Capability) (names []string) {
	for _, capability := range list {
		names = append(names, strings.TrimPrefix(strings.ToUpper(string(capability)), "CAP_"))
	}
	return names
}

// FullName is how the kubelet's messages name a pod.
func FullName(pod *v1.Pod) string {
	return fmt.Sprintf("%s_%s(%s)", pod.Name, pod.Namespace, pod.UID)
}
