// Package volume finds what stands behind a pod's volumes, and keeps the files
// of the projected ones current.
//
//	volume.go     a pod's volumes as a set: prepare, write, refresh
//	store.go      claims and host paths, which become stores of the engine
//	projected.go  the files of ConfigMaps, Secrets and the downward API
//	token.go      service account tokens
//
// No path that a pod names ever reaches the host.
package volume

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"controlplane.example/playground/backend/node/object"
	"controlplane.example/playground/backend/runtime"
)

// Sources is where volumes come from.
type Sources struct {
	API     corev1.CoreV1Interface
	Objects func(context.Context) object.Getter
	// Node returns the pod's node as it is now.
	Node func() *v1.Node
	// MountProblem, if set, says why the node can set up no volume now.
	MountProblem func() error
}

// Set is the volumes of one sandbox. Write and Refresh must not run together.
type Set struct {
	sources Sources
	volumes []*volume
	tokens  tokens
}

type volume struct {
	runtime.Volume
	readOnly bool
	// what describes the volume to a person.
	what       string
	projection *v1.ProjectedVolumeSource
	files      map[string]runtime.File
}

// Error is a failure to set up one volume, worded as the kubelet's FailedMount event.
type Error struct {
	Volume string
	Err    error
}

func (e *Error) Error() string {
	if errors.As(e.Err, new(claimError)) {
		return fmt.Sprintf("Unable to attach or mount volumes: unmounted volumes=[%[1]s], unattached volumes=[], failed to process volumes=[%[1]s]: %v", e.Volume, e.Err)
	}
	return fmt.Sprintf("MountVolume.SetUp failed for volume %q : %v", e.Volume, e.Err)
}

// Prepare looks up all volumes at once. One that no container mounts cannot hold
// the pod back, and is left out if it fails.
func Prepare(ctx context.Context, pod *v1.Pod, sources Sources) (*Set, *Error) {
	s := &Set{sources: sources}
	volumes, errs := make([]*volume, len(pod.Spec.Volumes)), make([]error, len(pod.Spec.Volumes))
	var lookups sync.WaitGroup
	for i := range volumes {
		lookups.Go(func() { volumes[i], errs[i] = s.prepare(ctx, pod, &pod.Spec.Volumes[i]) })
	}
	lookups.Wait()
	mounted := map[string]bool{}
	for c := range podutil.ContainerIter(&pod.Spec, podutil.AllContainers) {
		for _, m := range c.VolumeMounts {
			mounted[m.Name] = true
		}
	}
	for i, v := range volumes {
		if errs[i] == nil {
			s.volumes = append(s.volumes, v)
		} else if mounted[v.Name] {
			return nil, &Error{v.Name, errs[i]}
		}
	}
	return s, nil
}

func (s *Set) prepare(ctx context.Context, pod *v1.Pod, spec *v1.Volume) (v *volume, err error) {
	v = &volume{Volume: runtime.Volume{Name: spec.Name}, projection: projectionOf(spec)}
	switch {
	case v.projection != nil:
		v.Projected, v.readOnly, v.what = true, true, describe(v.projection)
		v.files, err = s.project(ctx, pod, v.projection)
	case spec.HostPath != nil:
		v.what = spec.HostPath.Path + " in the node's scratch space"
		v.Store, err = hostPathStore(pod.Spec.NodeName, spec.HostPath)
	case spec.PersistentVolumeClaim != nil || spec.Ephemeral != nil:
		err = s.claim(ctx, pod, spec, v)
	case spec.EmptyDir != nil || spec.VolumeSource == v1.VolumeSource{}:
		v.what = "an empty directory"
	default:
		err = unsupported(spec.VolumeSource)
	}
	if err == nil && s.sources.MountProblem != nil {
		err = s.sources.MountProblem()
	}
	return v, err
}

// Specs is for the sandbox's spec.
func (s *Set) Specs() (specs []runtime.Volume) {
	for _, v := range s.volumes {
		specs = append(specs, v.Volume)
	}
	return specs
}

// ReadOnly has an entry for each volume.
func (s *Set) ReadOnly() map[string]bool {
	readOnly := map[string]bool{}
	for _, v := range s.volumes {
		readOnly[v.Name] = v.readOnly
	}
	return readOnly
}

// Describe names each volume, with what it holds.
func (s *Set) Describe() (list []string) {
	for _, v := range s.volumes {
		list = append(list, fmt.Sprintf("%s (%s)", v.Name, v.what))
	}
	return list
}

// Write fills the projected volumes of a new sandbox.
func (s *Set) Write(ctx context.Context, sandbox runtime.Sandbox) *Error {
	for _, v := range s.volumes {
		if !v.Projected {
			continue
		}
		if err := sandbox.WriteVolume(ctx, v.Name, v.files); err != nil {
			return &Error{v.Name, err}
		}
	}
	return nil
}

// Refresh rewrites the volumes whose content has changed, and returns their names.
// One that fails keeps its files. Only the labels, annotations and resources of
// pod may differ from those given to [Prepare].
func (s *Set) Refresh(ctx context.Context, pod *v1.Pod, sandbox runtime.Sandbox) (changed []string, failure *Error) {
	same := func(a, b runtime.File) bool { return a.Mode == b.Mode && bytes.Equal(a.Data, b.Data) }
	for _, v := range s.volumes {
		if !v.Projected {
			continue
		}
		files, err := s.project(ctx, pod, v.projection)
		if err == nil && maps.EqualFunc(files, v.files, same) {
			continue
		}
		if err == nil {
			err = sandbox.WriteVolume(ctx, v.Name, files)
		}
		if err != nil {
			failure = &Error{v.Name, err}
			continue
		}
		v.files, changed = files, append(changed, v.Name)
	}
	return changed, failure
}

// RefreshAt is when the first token is due for renewal, or zero.
func (s *Set) RefreshAt() time.Time { return s.tokens.firstDue() }
