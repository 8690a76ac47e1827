package pod

import (
	"context"
	"fmt"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/kubelet/events"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/wire"
)

// prepare reports whether the pod now has its volumes and its sandbox.
func (w *Worker) prepare(ctx context.Context) bool {
	if !w.due(w.setup.at) {
		return false
	}
	w.mounted = w.mounted || w.mount()
	if w.mounted && w.createSandbox(ctx) {
		return true
	}
	w.wake(w.setup.at)
	return false
}

// mount holds the pod back until the objects behind its volumes exist.
func (w *Worker) mount() bool {
	step := w.step(wire.StepMount, nil, time.Now())
	objects := w.objects()
	for _, volume := range ownVolumes(w.pod) {
		err := checkVolume(volume, objects)
		if w.wanted.Err() != nil {
			return false
		}
		if err != nil {
			message := fmt.Sprintf("MountVolume.SetUp failed for volume %q : %v", volume.Name, err)
			w.event(nil, v1.EventTypeWarning, events.FailedMountVolume, message)
			if w.setup.failed(message, time.Now()) {
				step.failed(message, "cannot set up volume %s of %s, and keeps trying", volume.Name, w.pod.Name)
			}
			return false
		}
	}
	if len(objects.read) > 0 {
		step.done("looks up the ConfigMaps and Secrets for the volumes of %s", w.pod.Name)
	}
	return true
}

// ownVolumes leaves out the token volume that admission adds to nearly every pod.
func ownVolumes(pod *v1.Pod) []v1.Volume {
	var volumes []v1.Volume
	for _, volume := range pod.Spec.Volumes {
		if volume.Projected == nil || !strings.HasPrefix(volume.Name, "kube-api-access-") {
			volumes = append(volumes, volume)
		}
	}
	return volumes
}

func checkVolume(volume v1.Volume, objects *objects) error {
	check := func(kind objectKind, name string, items []v1.KeyToPath, optional *bool) error {
		data, err := objects.get(kind, name, optional)
		if err != nil || isTrue(optional) {
			return err
		}
		for _, item := range items {
			if _, found := data[item.Key]; found {
				continue
			}
			if kind == kindSecret {
				return fmt.Errorf("references non-existent secret key: %s", item.Key)
			}
			return fmt.Errorf("configmap references non-existent config key: %s", item.Key)
		}
		return nil
	}
	switch {
	case volume.ConfigMap != nil:
		return check(kindConfigMap, volume.ConfigMap.Name, volume.ConfigMap.Items, volume.ConfigMap.Optional)
	case volume.Secret != nil:
		return check(kindSecret, volume.Secret.SecretName, volume.Secret.Items, volume.Secret.Optional)
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			var err error
			if from := source.ConfigMap; from != nil {
				err = check(kindConfigMap, from.Name, from.Items, from.Optional)
			} else if from := source.Secret; from != nil {
				err = check(kindSecret, from.Name, from.Items, from.Optional)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Worker) createSandbox(ctx context.Context) bool {
	step := w.step(wire.StepSandbox, nil, time.Now())
	if w.pod.Status.PodIP != "" && w.setup.cause == "" {
		w.event(nil, v1.EventTypeNormal, events.SandboxChanged, "Pod sandbox changed, it will be killed and re-created.")
	}
	if err := w.runSandbox(ctx); err != nil {
		message := "Failed to create pod sandbox: " + err.Error()
		w.event(nil, v1.EventTypeWarning, events.FailedCreatePodSandBox, message)
		if w.setup.failed(message, time.Now()) {
			step.failed(message, "cannot create a sandbox for %s, and keeps trying", w.pod.Name)
		}
		return false
	}
	step.done("creates a sandbox for %s, with the address %s", w.pod.Name, w.ip)
	return true
}

func (w *Worker) runSandbox(ctx context.Context) (err error) {
	ip := w.hostIP
	if !w.pod.Spec.HostNetwork {
		if ip, err = w.cfg.Node.Addresses.Acquire(string(w.pod.UID)); err != nil {
			return err
		}
	}
	sandbox, err := w.cfg.Runtime.RunSandbox(ctx, runtime.SandboxSpec{
		Namespace: w.pod.Namespace, Name: w.pod.Name, UID: string(w.pod.UID), IP: ip,
	})
	if err == nil {
		w.sandbox, w.hasSandbox, w.ip = sandbox, true, ip
	}
	return err
}
