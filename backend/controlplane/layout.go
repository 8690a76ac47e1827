package controlplane

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"controlplane.example/playground/backend/wire"
)

const layoutFile = "layout.json"

// layout says which machines and processes a control plane has. It is replaced,
// never changed.
type layout struct {
	// Nodes and Members hold the numbers N of cp-N and etcd-N, in order.
	Nodes   []int `json:"nodes"`
	Members []int `json:"members"`
	// Learners are the members that came under a new name and have no vote yet.
	Learners        []int `json:"learners,omitempty"`
	HighlyAvailable bool  `json:"highlyAvailable,omitempty"`
}

var usualTopology = wire.Topology{EtcdMembers: wire.UsualEtcdMembers}

func newLayout(t wire.Topology) *layout {
	l := &layout{HighlyAvailable: t.HighlyAvailable}
	for number := 1; number <= t.EtcdMembers; number++ {
		l.Members = append(l.Members, number)
	}
	if l.Nodes = l.Members; t.HighlyAvailable {
		l.Nodes = with(l.Nodes, 2)
	}
	return l
}

func with(numbers []int, number int) []int {
	return slices.Compact(slices.Sorted(slices.Values(append(slices.Clone(numbers), number))))
}

func without(numbers []int, number int) []int {
	return slices.DeleteFunc(slices.Clone(numbers), func(n int) bool { return n == number })
}

// readLayout takes a control plane without the file to have the usual topology.
func readLayout(dir string) (*layout, error) {
	l, file := new(layout), filepath.Join(dir, layoutFile)
	if err := decodeFile(file, l); errors.Is(err, fs.ErrNotExist) {
		return newLayout(usualTopology), nil
	} else if err != nil {
		return nil, err
	}
	homeless := func(c Component) bool { return !slices.Contains(l.nodes(), c.Node) }
	unknown := func(number int) bool { return number < 1 || number > wire.MaxEtcdMembers }
	if len(l.Members) == 0 || slices.ContainsFunc(l.Nodes, unknown) || slices.ContainsFunc(l.components(), homeless) {
		return nil, fmt.Errorf("%s: it needs a member, a node for every component, and numbers from 1 to %d", file, wire.MaxEtcdMembers)
	}
	return l, nil
}

func decodeFile(file string, value any) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, value); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

func (l *layout) topology() wire.Topology {
	return wire.Topology{EtcdMembers: len(l.Members), HighlyAvailable: l.HighlyAvailable}
}

func (l *layout) nodes() (nodes []Node) {
	for _, number := range l.Nodes {
		nodes = append(nodes, controlPlaneNode(number))
	}
	return nodes
}

func (l *layout) members() (members []Component) {
	for _, number := range l.Members {
		members = append(members, member(number))
	}
	return members
}

func (l *layout) components() []Component {
	components := append(l.members(), servers(1)...)
	if l.HighlyAvailable {
		components = append(components, servers(2)...)
	}
	return components
}

// Topology is the control plane's shape as it is now.
func (p *Plane) Topology() wire.Topology { return p.layout.Load().topology() }

// Nodes lists the control-plane nodes as they are now. Not each has a member.
func (p *Plane) Nodes() []Node { return p.layout.Load().nodes() }

// Members lists the etcd members that have a place here, as they are now. Who
// votes is etcd's own business.
func (p *Plane) Members() []Component { return p.layout.Load().members() }

// Components lists the members, then the processes of cp-1, then those of cp-2.
func (p *Plane) Components() []Component { return p.layout.Load().components() }

// Copies lists the components that run a program.
func (p *Plane) Copies(program string) []Component {
	return slices.DeleteFunc(p.Components(), func(c Component) bool { return c.Program != program })
}

func planFile(dir string) string { return dir + ".plan.json" }

// Plan chooses the topology of every control plane that is created in dir from now on.
func Plan(dir string, t wire.Topology) error {
	if err := t.Check(); err != nil {
		return err
	}
	return save(planFile(dir), encode(t))
}

// Planned returns the topology that a control plane created in dir would have.
func Planned(dir string) (wire.Topology, error) {
	t := usualTopology
	if err := decodeFile(planFile(dir), &t); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return t, err
	}
	return t, t.Check()
}

// TopologyOf returns the shape of the control plane in dir. The error is
// [fs.ErrNotExist] if there is none.
func TopologyOf(dir string) (wire.Topology, error) {
	if _, err := os.Stat(dir); err != nil {
		return wire.Topology{}, err
	}
	l, err := readLayout(dir)
	if err != nil {
		return wire.Topology{}, err
	}
	return l.topology(), nil
}
