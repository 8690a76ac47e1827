// Package controllermanager runs upstream's kube-controller-manager without the
// parts that act on the host's files.
package controllermanager

import (
	"context"

	"k8s.io/controller-manager/app"
	"k8s.io/klog/v2"
	kcm "k8s.io/kubernetes/cmd/kube-controller-manager/app"
	"k8s.io/kubernetes/cmd/kube-controller-manager/app/options"
	"k8s.io/kubernetes/cmd/kube-controller-manager/names"

	"controlplane.example/playground/backend/upstream/daemon"
	"controlplane.example/playground/backend/wire"
)

// Main runs the controller manager and returns its exit code.
func Main(args []string) int {
	opts, err := options.NewKubeControllerManagerOptions()
	if err != nil {
		klog.ErrorS(err, "Cannot make the default options")
		return 1
	}
	flags := opts.Flags(kcm.KnownControllers(), kcm.ControllersDisabledByDefault(), kcm.ControllerAliases())
	opts.ParsedFlags = &flags
	return daemon.Daemon{
		Name:    wire.ComponentControllerManager,
		Flags:   &flags,
		Logs:    opts.Logs,
		Globals: opts.ComponentGlobalsRegistry,
		Run:     func(ctx context.Context) error { return serve(ctx, opts) },
	}.Main(args)
}

func serve(ctx context.Context, opts *options.KubeControllerManagerOptions) error {
	config, err := opts.Config(ctx, kcm.KnownControllers(), kcm.ControllersDisabledByDefault(), kcm.ControllerAliases())
	if err != nil {
		return err
	}
	nameHolder(config)
	// Upstream's binder removes the directory of a released hostPath volume, and
	// the attach-detach controller makes plugin folders. No flag takes their
	// volume plugins away, so both are off whatever the manifest says: the first
	// mention of a controller wins.
	enabled := &config.ComponentConfig.Generic.Controllers
	if app.IsControllerEnabled(names.PersistentVolumeBinderController, nil, *enabled) {
		whenLeading(config, func() { runBinder(ctx, config) })
	}
	*enabled = append([]string{"-" + names.PersistentVolumeBinderController, "-" + names.PersistentVolumeAttachDetachController}, *enabled...)
	if config.ComponentConfig.KubeCloudShared.UseServiceAccountCredentials {
		go createAccounts(ctx, config.Client)
	}
	return kcm.Run(ctx, config.Complete())
}
