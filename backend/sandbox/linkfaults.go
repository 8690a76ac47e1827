package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/fault"
	"controlplane.example/playground/backend/fault/link"
	"controlplane.example/playground/backend/wire"
)

const (
	faultIsolate   = "isolate"
	faultPartition = "partition"
	faultDelay     = "delay"
)

// peerLinks stands between a member and the proxy through which it calls its peers.
// The other processes of its node use that proxy too, and pass untouched.
func (s *sandbox) peerLinks(from controlplane.Component, proxy http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		members := controlplane.PossibleMembers()
		at := slices.IndexFunc(members, func(to controlplane.Component) bool { return to.PeerAddress().String() == r.RequestURI })
		if at < 0 || members[at].Name == from.Name {
			proxy.ServeHTTP(w, r)
			return
		}
		link.Link(func() (link.State, <-chan struct{}) {
			set, changed := s.faults.Standing.Get()
			return linkState(set, from.Name, members[at].Name), changed
		}).Tunnel(s.ctx, proxy, w, r)
	})
}

// linkState is what the faults make of the link between two members. Delays add up.
func linkState(set fault.Set, a, b string) (state link.State) {
	for _, f := range set {
		touches := covers(f, a) || covers(f, b)
		switch f.Name {
		case faultIsolate:
			state.Cut = state.Cut || touches
		case faultPartition:
			state.Cut = state.Cut || link.ParseGroups(f.Options["groups"]).Separates(a, b)
		case faultDelay:
			if touches {
				state.Delay += fault.Duration(f, "delay")
			}
		}
	}
	return state
}

func (s *sandbox) linkFaults() []fault.Definition {
	return []fault.Definition{{
		FaultKind: wire.FaultKind{Name: faultIsolate, Layer: etcdLayer, Summary: "Drops all traffic between a member and its peers. Its clients still reach it."},
		Targets:   s.memberTargets, Inject: fault.Nothing, Heal: fault.Nothing,
		Tell: sentence("is cut off from its peers. Its clients still reach it."),
	}, {
		FaultKind: wire.FaultKind{
			Name: faultPartition, Layer: etcdLayer, Summary: "Splits the members into groups that cannot reach each other.",
			Options: []wire.FaultOption{{Name: "groups", Help: "such as etcd-1/etcd-2,etcd-3; if empty, the leader is left without a majority"}},
		},
		Targets: onlyTarget(wholeEtcd), Prepare: s.settleGroups, Inject: fault.Nothing, Heal: fault.Nothing,
		Tell: func(f wire.Fault) string {
			return fmt.Sprintf("etcd is split into groups that cannot reach each other: %s.", strings.NewReplacer("/", " | ", ",", ", ").Replace(f.Options["groups"]))
		},
	}, {
		FaultKind: wire.FaultKind{
			Name: faultDelay, Layer: etcdLayer, Summary: "Delays all traffic between a member and its peers, or between all members.",
			Options: []wire.FaultOption{{Name: "delay", Help: "added in each direction", Default: "200ms", Min: "1ms", Max: "10s"}},
		},
		Targets: s.membersOrAll, Inject: fault.Nothing, Heal: fault.Nothing,
		Tell: func(f wire.Fault) string {
			return fmt.Sprintf("The peer links of %s take %s more in each direction.", whom(f), f.Options["delay"])
		},
	}}
}

func (s *sandbox) settleGroups(ctx context.Context, f *wire.Fault) error {
	members, groups := s.memberTargets(), link.ParseGroups(f.Options["groups"])
	if len(groups) == 0 {
		// Without a leader, any half will do.
		leader, _ := s.findLeader(ctx)
		order := slices.Clone(members)
		if at := slices.Index(order, leader.Name); at > 0 {
			order[0], order[at] = order[at], order[0]
		}
		groups = link.Groups{order[:len(order)/2]}
	}
	groups, err := link.ParseGroups(groups.String()).Complete(members)
	f.Options["groups"] = groups.String()
	return err
}
