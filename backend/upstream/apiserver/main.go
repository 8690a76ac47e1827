// Package apiserver runs upstream's kube-apiserver with taps on the path of
// every write and on every watch.
//
// The taps wrap interfaces in the server's configuration. They never change a
// request, and delay one only at a breakpoint. No credential or Secret data
// leaves through them.
package apiserver

import (
	"context"
	"errors"
	"net/http"
	"os"

	"k8s.io/apiserver/pkg/admission"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/flagz"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-base/version"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/upstream/daemon"
	"controlplane.example/playground/backend/wire"
)

// Main runs the API server and returns its exit code.
func Main(args []string, line *tap.Line) int {
	opts := options.NewServerRunOptions()
	flags := opts.Flags()
	opts.Flagz = flagz.NamedFlagSetsReader{FlagSets: flags}
	return daemon.Daemon{
		Name:    wire.ComponentAPIServer,
		Flags:   &flags,
		Logs:    opts.Logs,
		Globals: opts.GenericServerRunOptions.ComponentGlobalsRegistry,
		Run:     func(ctx context.Context) error { return serve(ctx, opts, &taps{line: line, send: line.Send}) },
	}.Main(args)
}

func serve(ctx context.Context, opts *options.ServerRunOptions, t *taps) error {
	klog.InfoS("Starting the API server", "version", version.Get().GitVersion)
	// Whatever the manifest says: without it, cluster addresses would be
	// dialled on the host's network.
	if file := os.Getenv(controlplane.EgressVariable); file != "" {
		opts.EgressSelector.ConfigFile = file
		// The pod and Service proxies keep their caller's Host, by which a plain
		// HTTP proxy would route. Their egress is already the pod network.
		_ = os.Unsetenv("HTTP_PROXY")
	}
	plugins := opts.Admission.GenericAdmission
	plugins.Decorators = append(admission.Decorators{admission.DecoratorFunc(tapPlugin)}, plugins.Decorators...)

	completed, err := opts.Complete(ctx)
	if err != nil {
		return err
	}
	if errs := completed.Validate(); len(errs) > 0 {
		return errors.Join(errs...)
	}
	if completed.InformerName, err = cache.NewInformerName(wire.ComponentAPIServer); err != nil {
		return err
	}
	config, err := app.NewConfig(completed)
	if err != nil {
		return err
	}
	t.install(config)
	addHooks := replaceDefaultsHooks(config.KubeAPIs.ControlPlane.Generic)
	addOpenAPI := deferOpenAPIV2(config.KubeAPIs.ControlPlane.Generic)
	final, err := config.Complete()
	if err != nil {
		return err
	}
	chain, err := app.CreateServerChain(final)
	if err != nil {
		return err
	}
	addHooks(chain.GenericAPIServer)
	addOpenAPI(chain.GenericAPIServer.NextDelegate().(*genericapiserver.GenericAPIServer))
	server, err := chain.PrepareRun()
	if err != nil {
		return err
	}
	return server.Run(ctx)
}

// install taps all three delegated servers. Only the aggregator's handler chain
// sees requests.
func (t *taps) install(config *app.Config) {
	front := &config.Aggregator.GenericConfig.Config
	for _, c := range []*genericapiserver.Config{front, config.KubeAPIs.ControlPlane.Generic, &config.ApiExtensions.GenericConfig.Config} {
		c.AdmissionControl = tappedChain{c.AdmissionControl}
		c.RESTOptionsGetter = tappedOptions{c.RESTOptionsGetter, t}
	}
	custom := &config.ApiExtensions.ExtraConfig
	custom.CRDRESTOptionsGetter = tappedOptions{custom.CRDRESTOptionsGetter, t}

	build := front.BuildHandlerChainFunc
	front.BuildHandlerChainFunc = func(api http.Handler, c *genericapiserver.Config) http.Handler {
		// A copy, so that admission plugins keep the untapped authorizer.
		tapped := *c
		tapped.Authentication.Authenticator = tappedAuthenticator{c.Authentication.Authenticator}
		tapped.Authorization.Authorizer = tappedAuthorizer{c.Authorization.Authorizer, c.RuleResolver}
		if c.FlowControl != nil {
			tapped.FlowControl = tappedFlowControl{c.FlowControl}
		}
		return t.observeWrites(build(api, &tapped), c)
	}
}
