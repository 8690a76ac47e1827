package sandbox

import (
	"context"
	"crypto/tls"

	"k8s.io/client-go/kubernetes"

	"controlplane.example/playground/backend/addon/metrics"
	"controlplane.example/playground/backend/addon/storage"
	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/podnet"
	"controlplane.example/playground/backend/traffic"
	"controlplane.example/playground/backend/wire"
)

// startAddons starts the parts of the cluster that run inside the supervisor. Each
// has an identity of its own, so that the trace can name it.
func (s *sandbox) startAddons() error {
	for name, run := range map[string]func(context.Context, kubernetes.Interface){
		wire.ComponentNetwork:    func(ctx context.Context, client kubernetes.Interface) { s.network.Follow(ctx, client, s.observe) },
		controlplane.Provisioner: func(ctx context.Context, client kubernetes.Interface) { storage.Run(ctx, client, s.engine) },
	} {
		client, err := kubernetes.NewForConfig(s.plane.REST(name))
		if err != nil {
			return err
		}
		s.running.Go(func() {
			select {
			case <-s.boot.apiUp:
				run(s.ctx, client)
			case <-s.ctx.Done():
			}
		})
	}

	serving, err := s.plane.TLS(controlplane.MetricsServer, controlplane.FrontProxyCA)
	if err != nil {
		return err
	}
	serving.ClientAuth = tls.RequireAndVerifyClientCert
	s.serve(tls.NewListener(s.network.Listen(metricsAddress), serving), metrics.Handler(s.api, s.fleet.usage))
	s.traffic = &traffic.Client{Dial: s.network.Dialer(podnet.Outside), Observe: s.observe}
	return nil
}
