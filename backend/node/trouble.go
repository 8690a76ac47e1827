package node

import (
	"errors"
	"net"

	"controlplane.example/playground/backend/gate"
)

// Troubles is what is wrong with an agent or its machine. Its zero value is a sound node.
type Troubles struct {
	// Frozen halts all that the agent does, with its connections left open. Stopped
	// closes them too, and when it ends the agent starts anew, with the containers
	// that it finds running.
	Frozen, Stopped bool
	// Cut holds up the traffic to the API server.
	Cut bool
	// NoMounts fails the set-up of every new pod's volumes.
	NoMounts bool
	// MemoryLeft, unless zero, is all the memory that is left for pods, in bytes.
	MemoryLeft int64
	// DiskFull puts the node's file system below the eviction threshold.
	DiskFull bool
}

// SetTroubles takes effect at once, also before Run.
func (a *Agent) SetTroubles(t Troubles) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.ended {
		return
	}
	before := a.currentTroubles()
	a.troubles.Set(t)
	a.shared.Halt.Set(t.Frozen || t.Stopped)
	a.link.held.Set(t.Frozen || t.Stopped || t.Cut)
	switch {
	case t.Stopped && !before.Stopped:
		a.Reconnect()
		a.callers.CloseAll()
	case before.Stopped && !t.Stopped:
		a.restarted.raise()
	}
	a.pressureChanged.raise()
}

// hangUp follows the end of Run. It opens the gates for good, since connections
// behind them could not close.
func (a *Agent) hangUp() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.ended = true
	a.Reconnect()
	a.callers.CloseAll()
	a.link.held.Set(false)
	a.shared.Halt.Set(false)
}

func (a *Agent) currentTroubles() Troubles {
	t, _ := a.troubles.Get()
	return t
}

// Reconnect drops the connections to the API server. The next reads the node's
// certificate again.
func (a *Agent) Reconnect() { a.link.dialer.CloseAll() }

func (a *Agent) mountProblem() error {
	if a.currentTroubles().NoMounts {
		return errors.New("mount failed: exit status 32: input/output error")
	}
	return nil
}

// haltable is the kubelet's port, on which a halted agent answers nothing.
type haltable struct {
	net.Listener
	agent *Agent
}

func (l haltable) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return gate.Hold(l.agent.callers.Track(conn), &l.agent.shared.Halt), nil
}
