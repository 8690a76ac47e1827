package controllermanager

import (
	"context"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/controller-manager/pkg/clientbuilder"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/cmd/kube-controller-manager/app/config"
	"k8s.io/kubernetes/pkg/controller/volume/persistentvolume"
)

// whenLeading calls run in a goroutine once this process holds the lease. Losing
// the lease ends the process. The election's Event is the only sign of it that
// upstream gives.
func whenLeading(c *config.Config, run func()) {
	if !c.ComponentConfig.Generic.LeaderElection.LeaderElect {
		go run()
		return
	}
	c.EventRecorder = electionRecorder{c.EventRecorder, sync.OnceFunc(func() { go run() })}
}

type electionRecorder struct {
	record.EventRecorder
	elected func()
}

func (r electionRecorder) Eventf(object runtime.Object, eventType, reason, format string, args ...any) {
	if reason == "LeaderElection" {
		r.elected()
	}
	r.EventRecorder.Eventf(object, eventType, reason, format, args...)
}

// runBinder runs upstream's PersistentVolume controller with no volume plugins:
// it binds claims, and can delete or recycle nothing.
func runBinder(ctx context.Context, c *config.Config) {
	const account = "persistent-volume-binder"
	var clients clientbuilder.ControllerClientBuilder = clientbuilder.SimpleControllerClientBuilder{ClientConfig: c.Kubeconfig}
	if c.ComponentConfig.KubeCloudShared.UseServiceAccountCredentials {
		clients = clientbuilder.NewDynamicClientBuilder(rest.AnonymousClientConfig(c.Kubeconfig), c.Client.CoreV1(), metav1.NamespaceSystem)
	}
	settings := c.ComponentConfig.PersistentVolumeBinderController
	factory := informers.NewSharedInformerFactory(c.Client, 0)
	binder, err := persistentvolume.NewController(ctx, persistentvolume.ControllerParameters{
		KubeClient:                clients.ClientOrDie(account),
		SyncPeriod:                settings.PVClaimBinderSyncPeriod.Duration,
		EnableDynamicProvisioning: settings.VolumeConfiguration.EnableDynamicProvisioning,
		VolumeInformer:            factory.Core().V1().PersistentVolumes(),
		ClaimInformer:             factory.Core().V1().PersistentVolumeClaims(),
		ClassInformer:             factory.Storage().V1().StorageClasses(),
		PodInformer:               factory.Core().V1().Pods(),
		NodeInformer:              factory.Core().V1().Nodes(),
	})
	if err != nil {
		klog.ErrorS(err, "Cannot start the PersistentVolume binder")
		klog.FlushAndExit(klog.ExitFlushTimeout, 1)
	}
	factory.Start(ctx.Done())
	binder.Run(ctx)
}
