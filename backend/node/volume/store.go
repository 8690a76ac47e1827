package volume

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/component-helpers/storage/ephemeral"
	storagevolume "k8s.io/component-helpers/storage/volume"

	"controlplane.example/playground/backend/node/object"
	"controlplane.example/playground/backend/runtime"
)

// claimError is a claim that leads to no volume.
type claimError struct{ error }

func (s *Set) claim(ctx context.Context, pod *v1.Pod, spec *v1.Volume, v *volume) error {
	name := ephemeral.VolumeClaimName(pod, spec)
	if source := spec.PersistentVolumeClaim; source != nil {
		name, v.readOnly = source.ClaimName, source.ReadOnly
	}
	pv, err := s.boundVolume(ctx, pod, name, spec.Ephemeral != nil)
	if err != nil {
		return claimError{fmt.Errorf("error processing PVC %s/%s: %w", pod.Namespace, name, err)}
	}
	if err := storagevolume.CheckNodeAffinity(pv, s.sources.Node().Labels); err != nil {
		return fmt.Errorf("NodeAffinity check failed for PersistentVolume %s: %w", pv.Name, err)
	}
	v.what = "claim " + name
	v.readOnly = v.readOnly || pv.Spec.CSI != nil && pv.Spec.CSI.ReadOnly
	if v.Store, err = persistentStore(pod.Spec.NodeName, &pv.Spec); err != nil {
		return fmt.Errorf("PersistentVolume %s: %w", pv.Name, err)
	}
	return nil
}

func (s *Set) boundVolume(ctx context.Context, pod *v1.Pod, name string, owned bool) (*v1.PersistentVolume, error) {
	claim, err := object.Authorized(ctx, func(ctx context.Context) (*v1.PersistentVolumeClaim, error) {
		return s.sources.API.PersistentVolumeClaims(pod.Namespace).Get(ctx, name, metav1.GetOptions{})
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("failed to fetch PVC from API server: %w", err)
	case claim.Status.Phase != v1.ClaimBound || claim.Spec.VolumeName == "":
		return nil, errors.New("PVC is not bound")
	case owned:
		if err := ephemeral.VolumeIsForPod(pod, claim); err != nil {
			return nil, err
		}
	}
	pv, err := object.Authorized(ctx, func(ctx context.Context) (*v1.PersistentVolume, error) {
		return s.sources.API.PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{})
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("failed to fetch PV %s from API server: %w", claim.Spec.VolumeName, err)
	case pv.Spec.ClaimRef == nil || pv.Spec.ClaimRef.UID != claim.UID:
		return nil, fmt.Errorf("PV %s is not bound to this claim", pv.Name)
	}
	return pv, nil
}

func persistentStore(node string, spec *v1.PersistentVolumeSpec) (string, error) {
	switch csi := spec.CSI; {
	case spec.VolumeMode != nil && *spec.VolumeMode != v1.PersistentVolumeFilesystem:
		return "", fmt.Errorf("the playground's nodes do not support volumeMode %s", *spec.VolumeMode)
	case spec.HostPath != nil:
		return hostPathStore(node, spec.HostPath)
	case spec.Local != nil:
		return scratchStore(node, spec.Local.Path), nil
	case csi == nil:
		return "", unsupported(spec.PersistentVolumeSource)
	case csi.Driver != runtime.StorageDriver:
		return "", fmt.Errorf("driver name %s not found in the list of registered CSI drivers", csi.Driver)
	case len(validation.IsDNS1123Label(csi.VolumeHandle)) > 0:
		return "", fmt.Errorf("csi.volumeHandle %q is not a DNS label", csi.VolumeHandle)
	}
	return spec.CSI.VolumeHandle, nil
}

func hostPathStore(node string, source *v1.HostPathVolumeSource) (string, error) {
	directories := []v1.HostPathType{v1.HostPathUnset, v1.HostPathDirectory, v1.HostPathDirectoryOrCreate}
	if source.Type != nil && !slices.Contains(directories, *source.Type) {
		return "", fmt.Errorf("hostPath type check failed: %s is not a %s: on the playground's nodes every hostPath is a directory", source.Path, *source.Type)
	}
	return scratchStore(node, source.Path), nil
}

// scratchStore is the same for every pod that names that directory of that node.
func scratchStore(node, dir string) string {
	sum := sha256.Sum256([]byte(node + "\x00" + path.Join("/", dir)))
	return fmt.Sprintf("host-%x", sum[:16])
}

// unsupported names the fields that are set in a union of volume sources.
func unsupported(source any) error {
	var fields map[string]any
	text, err := json.Marshal(source)
	if err == nil {
		err = json.Unmarshal(text, &fields)
	}
	if err != nil {
		return err
	}
	return fmt.Errorf("the playground's nodes do not support the volume source %q", strings.Join(slices.Sorted(maps.Keys(fields)), ", "))
}
