// Package storage is the provisioner of the default StorageClass. Each volume is a
// store of the container engine, and can be used in one zone only.
package storage

import (
	"context"
	"errors"
	"fmt"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"controlplane.example/playground/backend/reconcile"
	"controlplane.example/playground/backend/runtime"
)

// defaultZone gets the volumes that are made before any pod wants them.
const defaultZone = "zone-a"

type provisioner struct {
	client  kubernetes.Interface
	factory informers.SharedInformerFactory
	events  record.EventRecorder
	engine  runtime.Engine
}

// Run makes and removes volumes until ctx ends.
func Run(ctx context.Context, client kubernetes.Interface, engine runtime.Engine) {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&corev1.EventSinkImpl{Interface: client.CoreV1().Events("")})
	factory := informers.NewSharedInformerFactory(client, 0)
	defer factory.Shutdown()
	p := &provisioner{client, factory, broadcaster.NewRecorder(scheme.Scheme, v1.EventSource{Component: runtime.StorageDriver}), engine}
	core := factory.Core().V1()
	reconcile.Run(ctx, factory, p.pass, core.PersistentVolumeClaims().Informer(), core.PersistentVolumes().Informer())
}

func (p *provisioner) pass(ctx context.Context) (failures error) {
	volumes := p.factory.Core().V1().PersistentVolumes().Lister()
	claims, _ := p.factory.Core().V1().PersistentVolumeClaims().Lister().List(labels.Everything())
	for _, claim := range claims {
		_, missing := volumes.Get(volumeName(claim))
		// The binder sets the annotation once it has found no volume for the claim.
		if missing == nil || claim.Spec.VolumeName != "" || claim.DeletionTimestamp != nil || claim.Annotations[volume.AnnStorageProvisioner] != runtime.StorageDriver {
			continue
		}
		if err := p.provision(ctx, claim); err != nil && !apierrors.IsAlreadyExists(err) {
			p.events.Event(claim, v1.EventTypeWarning, "ProvisioningFailed", err.Error())
			failures = errors.Join(failures, err)
		}
	}
	all, _ := volumes.List(labels.Everything())
	for _, pv := range all {
		if pv.Status.Phase == v1.VolumeReleased && pv.Spec.PersistentVolumeReclaimPolicy == v1.PersistentVolumeReclaimDelete && pv.DeletionTimestamp == nil &&
			pv.Annotations[volume.AnnDynamicallyProvisioned] == runtime.StorageDriver {
			failures = errors.Join(failures, p.remove(ctx, pv))
		}
	}
	return failures
}

func volumeName(claim *v1.PersistentVolumeClaim) string { return "pvc-" + string(claim.UID) }

func (p *provisioner) provision(ctx context.Context, claim *v1.PersistentVolumeClaim) error {
	switch {
	case ptr.Deref(claim.Spec.VolumeMode, "") == v1.PersistentVolumeBlock:
		return errors.New("spec.volumeMode: the playground has no block devices")
	case claim.Spec.DataSourceRef != nil:
		return errors.New("spec.dataSource: the playground cannot clone or restore a volume")
	case claim.Spec.Selector != nil:
		return errors.New("spec.selector: a claim with a selector can only be bound to an existing volume")
	}
	class, err := p.client.StorageV1().StorageClasses().Get(ctx, volume.GetPersistentVolumeClaimClass(claim), metav1.GetOptions{})
	if err != nil {
		return err
	}
	zone, err := p.zoneFor(ctx, claim, class)
	if err != nil {
		return err
	}
	name := volumeName(claim)
	_, err = p.client.CoreV1().PersistentVolumes().Create(ctx, &v1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{volume.AnnDynamicallyProvisioned: runtime.StorageDriver}},
		Spec: v1.PersistentVolumeSpec{
			StorageClassName: class.Name, AccessModes: claim.Spec.AccessModes,
			Capacity:                      v1.ResourceList{v1.ResourceStorage: claim.Spec.Resources.Requests[v1.ResourceStorage]},
			PersistentVolumeReclaimPolicy: ptr.Deref(class.ReclaimPolicy, v1.PersistentVolumeReclaimDelete),
			PersistentVolumeSource:        v1.PersistentVolumeSource{CSI: &v1.CSIPersistentVolumeSource{Driver: runtime.StorageDriver, VolumeHandle: name}},
			ClaimRef:                      &v1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			NodeAffinity: &v1.VolumeNodeAffinity{Required: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{{
				MatchExpressions: []v1.NodeSelectorRequirement{{Key: v1.LabelTopologyZone, Operator: v1.NodeSelectorOpIn, Values: []string{zone}}},
			}}}},
		},
	}, metav1.CreateOptions{})
	if err == nil {
		p.events.Eventf(claim, v1.EventTypeNormal, "ProvisioningSucceeded", "Successfully provisioned volume %s", name)
	}
	return err
}

// zoneFor follows the scheduler's choice of node if there is one, and else the class.
func (p *provisioner) zoneFor(ctx context.Context, claim *v1.PersistentVolumeClaim, class *storagev1.StorageClass) (string, error) {
	if selected := claim.Annotations[volume.AnnSelectedNode]; selected != "" {
		node, err := p.client.CoreV1().Nodes().Get(ctx, selected, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		if node.Labels[v1.LabelTopologyZone] == "" {
			return "", fmt.Errorf("node %s has no label %s", selected, v1.LabelTopologyZone)
		}
		return node.Labels[v1.LabelTopologyZone], nil
	}
	for _, term := range class.AllowedTopologies {
		for _, requirement := range term.MatchLabelExpressions {
			if requirement.Key == v1.LabelTopologyZone && len(requirement.Values) > 0 {
				return requirement.Values[0], nil
			}
		}
	}
	return defaultZone, nil
}

func (p *provisioner) remove(ctx context.Context, pv *v1.PersistentVolume) error {
	// A learner can write any handle, and only a DNS label names a store.
	if source := pv.Spec.CSI; source != nil && len(validation.IsDNS1123Label(source.VolumeHandle)) == 0 {
		if err := p.engine.RemoveStore(ctx, source.VolumeHandle); err != nil {
			p.events.Event(pv, v1.EventTypeWarning, "VolumeFailedDelete", err.Error())
			return err
		}
	}
	if err := p.client.CoreV1().PersistentVolumes().Delete(ctx, pv.Name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}
