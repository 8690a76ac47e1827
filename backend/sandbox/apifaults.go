package sandbox

import (
	"context"
	"fmt"
	"time"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/fault"
	"controlplane.example/playground/backend/fault/objects"
	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

const faultDelayWatch = "delay-watch"

func (s *sandbox) apiFaults() ([]fault.Definition, error) {
	cluster, err := objects.New(s.plane.REST(controlplane.Supervisor))
	if err != nil {
		return nil, err
	}
	definitions := cluster.Faults()
	for at := range definitions {
		definitions[at].Layer, definitions[at].Targets = apiLayer, onlyTarget(wire.ComponentAPIServer)
	}
	return append(definitions, s.certificateFault(), fault.Definition{
		FaultKind: wire.FaultKind{
			Name: faultDelayWatch, Layer: apiLayer, Summary: "Keeps each watch event from one component or node for a while, so that it acts on old news.",
			Options: []wire.FaultOption{{Name: "delay", Help: "how late each event comes", Default: "10s", Min: "10ms", Max: "5m"}},
		},
		Targets: func() []string {
			watchers := []string{wire.ComponentScheduler, wire.ComponentControllerManager, wire.ComponentCloud}
			for _, m := range s.fleet.all() {
				watchers = append(watchers, m.Name)
			}
			return watchers
		},
		Inject: s.sendFaultOrders, Heal: s.sendFaultOrders,
		Tell: func(f wire.Fault) string {
			return fmt.Sprintf("%s hears of each change %s late.", f.Target, f.Options["delay"])
		},
	}), nil
}

func (s *sandbox) certificateFault() fault.Definition {
	return fault.Definition{
		FaultKind: wire.FaultKind{Name: "expire-cert", Layer: apiLayer, Summary: "Replaces an identity's certificate with one that has truly expired."},
		Targets:   s.plane.Expirable, Lasting: true,
		Tell:   func(f wire.Fault) string { return fmt.Sprintf("The certificate of %s has expired.", f.Target) },
		Inject: func(ctx context.Context, f wire.Fault) error { return s.expireCertificate(ctx, f.Target) },
		Heal: func(ctx context.Context, f wire.Fault) error {
			if !s.plane.Expired(f.Target) {
				return nil
			}
			return s.renewCertificate(ctx, f.Target)
		},
		Repaired: func(_ context.Context, f wire.Fault) bool { return !s.plane.Expired(f.Target) },
	}
}

// sendFaultOrders tells the components of the faults that they carry out themselves.
func (s *sandbox) sendFaultOrders(context.Context, wire.Fault) error {
	s.orders.Update(func(orders *tap.Orders) {
		set, _ := s.faults.Standing.Get()
		orders.Faults = tap.Faults{SyncDelay: map[string]time.Duration{}, WatchDelay: map[string]time.Duration{}}
		for _, f := range set.Named(faultDelayWatch) {
			orders.Faults.WatchDelay[f.Target] = fault.Duration(f, "delay")
		}
		for _, f := range set.Named(faultSlowDisk) {
			for _, member := range controlplane.PossibleMembers() {
				if covers(f, member.Name) {
					orders.Faults.SyncDelay[member.Name] += fault.Duration(f, "delay")
				}
			}
		}
	})
	return nil
}
