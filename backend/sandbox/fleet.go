package sandbox

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/node"
	"controlplane.example/playground/backend/runtime/process"
)

// machine is a running node.
type machine struct {
	controlplane.Node
	agent *node.Agent
	// host runs the control plane's processes. A worker has none.
	host *process.Runtime
	// powerOff returns once the agent and its containers have stopped.
	powerOff func()
}

func (m *machine) isRegistered() bool {
	select {
	case <-m.agent.Registered():
		return true
	default:
		return false
	}
}

// fleet is the machines that exist, whatever the API says.
type fleet struct {
	mu       sync.Mutex
	machines map[string]*machine
}

// set adds a machine, or with nil removes one.
func (f *fleet) set(name string, m *machine) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.machines[name] = m; m == nil {
		delete(f.machines, name)
	}
}

func (f *fleet) get(name string) *machine {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.machines[name]
}

func (f *fleet) all() []*machine {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.SortedFunc(maps.Values(f.machines), func(a, b *machine) int { return strings.Compare(a.Name, b.Name) })
}

func (f *fleet) find(name string) (controlplane.Node, bool) {
	if m := f.get(name); m != nil {
		return m.Node, true
	}
	return controlplane.Node{}, false
}

func (f *fleet) usage(ctx context.Context) []node.PodUsage {
	machines := f.all()
	usages := make([][]node.PodUsage, len(machines))
	var reads sync.WaitGroup
	for i, m := range machines {
		reads.Go(func() { usages[i] = m.agent.Usage(ctx) })
	}
	reads.Wait()
	return slices.Concat(usages...)
}
