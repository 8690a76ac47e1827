package sandbox

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/balancer"
	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/wire"
)

const balancerPeriod = time.Second

// availability is what only a highly available control plane has.
type availability struct {
	balancer *balancer.Balancer
	// holders has, for each of elected, the node that last held its Lease.
	holders [2]atomic.Value
}

// startBalancer reaches the API servers through the cluster's network, so that it
// loses one whose node is cut off.
func (s *sandbox) startBalancer() error {
	config, err := s.plane.TLS(controlplane.Supervisor, controlplane.ClusterCA)
	if err != nil {
		return err
	}
	var backends []balancer.Backend
	for _, server := range s.plane.Copies(wire.ComponentAPIServer) {
		address := netip.AddrPortFrom(server.Node.Address, controlplane.APIPort)
		dial := func(ctx context.Context) (net.Conn, error) {
			return s.network.Dial(ctx, controlplane.BalancerAddress.Addr(), runtime.TCP, address)
		}
		ready := httpCheck(&http.Client{Transport: &http.Transport{
			TLSClientConfig: config, TLSHandshakeTimeout: checkTimeout,
			DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
				// The transport lets a dial outlive its request.
				ctx, cancel := context.WithTimeout(ctx, checkTimeout)
				defer cancel()
				return dial(ctx)
			},
		}}, "https://"+address.String()+"/readyz")
		backends = append(backends, balancer.Backend{Name: server.Name, Dial: dial, Check: func(ctx context.Context) error {
			_, err := ready(ctx)
			return err
		}})
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", s.plane.Ports.Balancer()))
	if err != nil {
		return err
	}
	s.network.Forward(controlplane.BalancerAddress, s.plane.Ports.Balancer())
	s.boot.ha = &availability{balancer: balancer.New(balancerPeriod, checkTimeout, backends...)}
	s.running.Go(func() { s.boot.ha.balancer.Serve(s.ctx, listener) })
	return nil
}

// readHolders keeps the last answer while the API server gives none.
func (s *sandbox) readHolders(ctx context.Context) {
	for i, program := range elected {
		if lease, err := s.api.CoordinationV1().Leases(metav1.NamespaceSystem).Get(ctx, program, metav1.GetOptions{}); err == nil && lease.Spec.HolderIdentity != nil {
			node, _, _ := strings.Cut(*lease.Spec.HolderIdentity, "_")
			s.boot.ha.holders[i].Store(node)
		}
	}
}

func (a *availability) describe(status *wire.Status) {
	status.Balancer = a.balancer.Backends()
	for i, program := range elected {
		holder, _ := a.holders[i].Load().(string)
		for j, c := range status.Components {
			if c.Program == program {
				status.Components[j].Standby = holder != "" && holder != c.Node
			}
		}
	}
}
