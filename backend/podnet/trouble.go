package podnet

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"time"

	"controlplane.example/playground/backend/gate"
	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

// dropReport is the least time between two reports of a node's dropped packets.
const dropReport = 5 * time.Second

// Troubles is what is wrong with a node's networking. Its zero value is a sound node.
type Troubles struct {
	// Cut lets nothing into or out of the node, on open connections too. Its pods
	// still reach each other, and its proxy hears of no change.
	Cut bool
	// SyncTime is how long each sync of its proxy takes.
	SyncTime time.Duration
	// Drops is the share of new connections' first packets that it drops, from 0 to 1.
	Drops float64
	// Closed is a TCP port of the node on which nothing listens for now.
	Closed uint16
}

// SetTroubles takes effect at once.
func (n *Network) SetTroubles(address netip.Addr, t Troubles) {
	n.change(func() {
		node := n.nodes[address]
		if node == nil {
			return
		}
		before := node.troubles
		node.troubles = t
		node.cable.Set(t.Cut)
		if t.Cut != before.Cut || t.SyncTime != before.SyncTime {
			n.restartSync(node)
		}
	})
}

// path is the nodes that a connection passes, each once.
type path struct {
	nodes []*node
	// cables are those that it needs. Within one node it needs none.
	cables []*gate.Gate
}

// enters sends a connection's first packet, and reports whether a node's connection
// table had room for it.
func (n *Network) enters(p path, to netip.AddrPort) bool {
	n.mu.RLock()
	defer n.mu.RUnlock()
	for _, node := range p.nodes {
		if node.troubles.Drops == 0 || rand.Float64() >= node.troubles.Drops {
			continue
		}
		node.dropReports.Do(func() {
			n.observe(tap.Action{Event: wire.Event{
				Time: time.Now(), Stage: wire.StageProxy, Outcome: wire.OutcomeFailed, Actor: node.Name, Component: node.Name, Background: true,
				Object: &wire.ObjectRef{Kind: "Node", Name: node.Name}, Message: "nf_conntrack: table full, dropping packet",
				Summary: fmt.Sprintf("%s drops a new connection to %s, because its connection table is full (modelled).", node.Name, to),
			}})
		})
		return false
	}
	return true
}

// handshake returns once a connection's first packet has got through. Like Linux,
// it sends it again after 1, 2, 4 seconds and so on.
func (n *Network) handshake(ctx context.Context, p path, to netip.AddrPort) error {
	for pause := time.Second; ; pause *= 2 {
		if err := gate.Wait(ctx, p.cables...); err != nil || n.enters(p, to) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}
