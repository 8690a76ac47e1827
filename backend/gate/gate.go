// Package gate holds things up: calls to something that hangs, and the traffic of
// a link that is cut. Nothing is lost, and all goes on when the gate opens.
package gate

import (
	"context"

	"controlplane.example/playground/backend/latest"
)

// Gate is safe for concurrent use. Its zero value is open.
type Gate struct{ shut latest.Value[bool] }

// Set shuts or opens the gate.
func (g *Gate) Set(shut bool) { g.shut.Set(shut) }

// IsShut does not wait.
func (g *Gate) IsShut() bool {
	shut, _ := g.shut.Get()
	return shut
}

// Wait returns nil once all the gates are open, or else the error of ctx.
func Wait(ctx context.Context, gates ...*Gate) error {
	for changed := firstShut(gates); changed != nil; changed = firstShut(gates) {
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// firstShut returns a channel that closes when a shut gate changes, or nil if all are open.
func firstShut(gates []*Gate) <-chan struct{} {
	for _, g := range gates {
		if shut, changed := g.shut.Get(); shut {
			return changed
		}
	}
	return nil
}
