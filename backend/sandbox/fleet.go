package sandbox

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/node"
)

// fleet is the machines that exist, whatever the API says.
type fleet struct {
	// changing is held while a machine is added, resized, troubled or booted.
	changing sync.Mutex

	mu       sync.Mutex
	machines map[string]*machine
	// dark holds the zones that have no power.
	dark []string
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

func (f *fleet) names() (names []string) {
	for _, m := range f.all() {
		names = append(names, m.Name)
	}
	return names
}

// zones lists those that have a machine, or no power.
func (f *fleet) zones() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	zones := slices.Clone(f.dark)
	for _, m := range f.machines {
		zones = append(zones, m.Zone)
	}
	slices.Sort(zones)
	return slices.Compact(zones)
}

func (f *fleet) setDark(zone string, dark bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.dark = slices.DeleteFunc(f.dark, func(z string) bool { return z == zone }); dark {
		f.dark = append(f.dark, zone)
	}
}

func (f *fleet) isDark(zone string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Contains(f.dark, zone)
}

func (f *fleet) find(name string) (controlplane.Node, bool) {
	if m := f.get(name); m != nil {
		return m.Node, true
	}
	return controlplane.Node{}, false
}

// usage leaves out the nodes that a metrics server could not ask.
func (f *fleet) usage(ctx context.Context) []node.PodUsage {
	machines := slices.DeleteFunc(f.all(), func(m *machine) bool { return !m.answers() })
	usages := make([][]node.PodUsage, len(machines))
	var reads sync.WaitGroup
	for i, m := range machines {
		reads.Go(func() { usages[i] = m.agent.Usage(ctx) })
	}
	reads.Wait()
	return slices.Concat(usages...)
}
