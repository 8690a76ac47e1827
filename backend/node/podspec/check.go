// Package podspec turns a pod's spec into what a runtime is asked for. All of it
// is pure, and none of it trusts the spec: a pod can be written straight into etcd.
//
//	check.go      what is invalid, or more than these nodes can give
//	sandbox.go    host name, /etc/hosts and /etc/resolv.conf
//	container.go  command, mounts, limits and security context
//	env.go        variables
package podspec

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	corepod "k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/apis/core"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/kubernetes/pkg/apis/core/validation"

	"controlplane.example/playground/backend/runtime"
)

// DebugCapability is what kubectl debug asks for by default. An ephemeral
// container starts without it, since refusing would break that command.
const DebugCapability = "SYS_PTRACE"

// shownFaults keeps a message to the size of an Event.
const shownFaults = 5

// Check returns why no container of pod may start, naming each field. What only
// an ephemeral container asks for is left to [CheckEphemeral]. A static pod may
// ask for the host's network, as the control plane's manifests do.
func Check(pod *v1.Pod, static bool) error {
	var r refusals
	spec, path := &pod.Spec, field.NewPath("spec")
	r.add(spec.HostNetwork && !static, path.Child("hostNetwork"))
	r.add(spec.HostPID, path.Child("hostPID"))
	r.add(spec.HostIPC, path.Child("hostIPC"))
	r.add(spec.HostUsers != nil && !*spec.HostUsers, path.Child("hostUsers"))
	r.add(spec.RuntimeClassName != nil, path.Child("runtimeClassName"))
	r.add(len(spec.ResourceClaims) > 0, path.Child("resourceClaims"))
	if sc, path := spec.SecurityContext, path.Child("securityContext"); sc != nil {
		r.add(len(sc.Sysctls) > 0, path.Child("sysctls"))
		r.profiles(sc.SeccompProfile, sc.AppArmorProfile, sc.WindowsOptions, path)
	}
	for _, name := range slices.Sorted(maps.Keys(pod.Annotations)) {
		profile := pod.Annotations[name]
		r.add(strings.HasPrefix(name, v1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix) &&
			profile != "" && profile != v1.DeprecatedAppArmorBetaProfileRuntimeDefault, field.NewPath("metadata", "annotations").Key(name))
	}
	for i := range spec.InitContainers {
		r.container(&spec.InitContainers[i], path.Child("initContainers").Index(i), false)
	}
	for i := range spec.Containers {
		r.container(&spec.Containers[i], path.Child("containers").Index(i), false)
	}
	if len(r) > 0 {
		return r.err()
	}
	return validate(pod)
}

// CheckEphemeral returns why the ephemeral container of that name may not start.
func CheckEphemeral(pod *v1.Pod, name string) error {
	var r refusals
	for i := range pod.Spec.EphemeralContainers {
		if c := &pod.Spec.EphemeralContainers[i].EphemeralContainerCommon; c.Name == name {
			r.container((*v1.Container)(c), field.NewPath("spec", "ephemeralContainers").Index(i), true)
		}
	}
	return r.err()
}

// refusals holds the paths of fields.
type refusals []string

func (r *refusals) add(asked bool, path *field.Path) {
	if asked {
		*r = append(*r, path.String())
	}
}

func (r refusals) err() error {
	if len(r) == 0 {
		return nil
	}
	return errors.New("the playground's nodes do not support " + strings.Join(r[:min(len(r), shownFaults)], ", "))
}

func (r *refusals) container(c *v1.Container, path *field.Path, ephemeral bool) {
	r.add(len(c.VolumeDevices) > 0, path.Child("volumeDevices"))
	r.add(c.Lifecycle != nil && c.Lifecycle.StopSignal != nil, path.Child("lifecycle", "stopSignal"))
	for i, m := range c.VolumeMounts {
		path := path.Child("volumeMounts").Index(i)
		r.add(is(m.MountPropagation, v1.MountPropagationBidirectional), path.Child("mountPropagation"))
		r.add(is(m.RecursiveReadOnly, v1.RecursiveReadOnlyEnabled), path.Child("recursiveReadOnly"))
		r.add(len(m.BindMountOptions) > 0, path.Child("bindMountOptions"))
	}
	for i, variable := range c.Env {
		r.add(variable.ValueFrom != nil && variable.ValueFrom.FileKeyRef != nil, path.Child("env").Index(i).Child("valueFrom", "fileKeyRef"))
	}
	sc := c.SecurityContext
	if sc == nil {
		return
	}
	path = path.Child("securityContext")
	r.add(is(sc.Privileged, true), path.Child("privileged"))
	r.add(sc.ProcMount != nil && *sc.ProcMount != v1.DefaultProcMount, path.Child("procMount"))
	r.profiles(sc.SeccompProfile, sc.AppArmorProfile, sc.WindowsOptions, path)
	for _, name := range AddedCapabilities(c) {
		at := path.Child("capabilities", "add")
		switch {
		case slices.Contains(runtime.DefaultCapabilities, name):
		case name != DebugCapability:
			*r = append(*r, fmt.Sprintf("%s (%s)", at, name))
		case !ephemeral:
			*r = append(*r, fmt.Sprintf("%s (%s, which kubectl debug leaves out with --profile=baseline)", at, name))
		}
	}
}

func (r *refusals) profiles(seccomp *v1.SeccompProfile, appArmor *v1.AppArmorProfile, windows *v1.WindowsSecurityContextOptions, path *field.Path) {
	r.add(seccomp != nil && seccomp.Type != v1.SeccompProfileTypeRuntimeDefault, path.Child("seccompProfile"))
	r.add(appArmor != nil && appArmor.Type != v1.AppArmorProfileTypeRuntimeDefault, path.Child("appArmorProfile"))
	r.add(windows != nil && is(windows.HostProcess, true), path.Child("windowsOptions", "hostProcess"))
}

// validate repeats the API server's validation, as leniently as for an update.
func validate(pod *v1.Pod) error {
	pod = pod.DeepCopy()
	corev1.SetObjectDefaults_Pod(pod)
	for i := range pod.Spec.EphemeralContainers {
		// Whether privilege is valid depends on a flag of the API server.
		if sc := pod.Spec.EphemeralContainers[i].SecurityContext; sc != nil {
			sc.Privileged = nil
		}
	}
	var p core.Pod
	if err := corev1.Convert_v1_Pod_To_core_Pod(pod, &p, nil); err != nil {
		return fmt.Errorf("the pod is invalid: %w", err)
	}
	options := corepod.GetValidationOptionsFromPodSpecAndMeta(&p.Spec, &p.Spec, &p.ObjectMeta, &p.ObjectMeta)
	options.ResourceIsPod = true
	faults := validation.ValidatePodSpec(&p.Spec, &p.ObjectMeta, field.NewPath("spec"), options)
	for _, problem := range validation.ValidatePodName(p.Name, false) {
		faults = append(faults, field.Invalid(field.NewPath("metadata", "name"), p.Name, problem))
	}
	if p.UID == "" {
		faults = append(faults, field.Required(field.NewPath("metadata", "uid"), ""))
	}
	if len(faults) == 0 {
		return nil
	}
	// Upstream walks maps, and the message must not change from one check to the next.
	slices.SortFunc(faults, func(a, b *field.Error) int { return strings.Compare(a.Error(), b.Error()) })
	return fmt.Errorf("the pod is invalid: %w", faults[:min(len(faults), shownFaults)].ToAggregate())
}

func is[T comparable](field *T, value T) bool { return field != nil && *field == value }
