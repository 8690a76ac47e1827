package podnet

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

// SyncPeriod is kube-proxy's. A sync that takes longer has fallen behind.
const SyncPeriod = 30 * time.Second

// syncing is the progress of a node's proxy.
type syncing struct {
	took time.Duration
	// began and timer are set during a slow sync.
	began time.Time
	timer *time.Timer
}

// ProxySyncTime is how long the last sync of a node's proxy took, or the one under
// way if that is longer.
func (n *Network) ProxySyncTime(address netip.Addr) time.Duration {
	n.mu.RLock()
	defer n.mu.RUnlock()
	switch node := n.nodes[address]; {
	case node == nil:
		return 0
	case node.sync.timer != nil:
		return max(node.sync.took, time.Since(node.sync.began))
	default:
		return node.sync.took
	}
}

// keepsUp reports whether the node's proxy takes each change at once.
func (node *node) keepsUp() bool { return !node.troubles.Cut && node.troubles.SyncTime == 0 }

func (n *Network) syncNow(node *node, began time.Time) {
	node.proxy.Sync(n.table.Load(), began)
	node.sync.took = time.Since(began)
}

// restartSync drops a slow sync, and syncs as the node's troubles now allow. The
// caller holds the lock.
func (n *Network) restartSync(node *node) {
	if node.sync.timer != nil {
		node.sync.timer.Stop()
		node.sync.timer = nil
	}
	switch {
	case node.keepsUp():
		n.syncNow(node, time.Now())
	case !node.troubles.Cut:
		n.syncSlowly(node)
	}
}

// syncSlowly installs the rules of this moment once the sync has taken its time,
// and then begins the next.
func (n *Network) syncSlowly(node *node) {
	table, began := n.table.Load(), time.Now()
	node.sync.began = began
	node.sync.timer = time.AfterFunc(node.troubles.SyncTime, func() {
		n.change(func() {
			if node.sync.timer == nil || node.sync.began != began {
				return
			}
			node.proxy.Sync(table, time.Now())
			node.sync.took = time.Since(began)
			n.observe(tap.Action{Event: wire.Event{
				Time: time.Now(), Stage: wire.StageProxy, Outcome: wire.OutcomeOK, Actor: node.Name, Component: node.Name, Background: true,
				Object:  &wire.ObjectRef{Kind: "Node", Name: node.Name},
				Summary: fmt.Sprintf("The proxy on %s finishes a sync, and now has the rules of %s ago.", node.Name, node.troubles.SyncTime),
			}})
			n.syncSlowly(node)
		})
	})
}

// syncAll gives the rules to the proxies that keep up, and returns a sentence's
// subject that stands for those. The caller holds the lock.
func (n *Network) syncAll(began time.Time) (who string) {
	var behind []string
	for _, node := range n.nodes {
		if node.keepsUp() {
			n.syncNow(node, began)
		} else {
			behind = append(behind, node.Name)
		}
	}
	if slices.Sort(behind); len(behind) > 0 {
		return "Except on " + strings.Join(behind, " and ") + ", each node's proxy"
	}
	return "Each node's proxy"
}
