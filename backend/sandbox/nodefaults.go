package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"controlplane.example/playground/backend/fault"
	"controlplane.example/playground/backend/node"
	"controlplane.example/playground/backend/wire"
)

// nodeFault is a fault that is one setting among a machine's troubles.
type nodeFault struct {
	wire.FaultKind
	// told continues the node's name, with each option in place of its {name}.
	told string
	// set starts the fault with its options, or with on false ends it. It changes
	// nothing if it fails.
	set func(t *troubles, on bool, options map[string]string) error
}

func (n nodeFault) tell(f wire.Fault) string {
	told := n.told
	for name, value := range f.Options {
		told = strings.ReplaceAll(told, "{"+name+"}", strings.TrimSuffix(value, "%"))
	}
	return f.Target + " " + told
}

// toggle is the set of a fault that has no options.
func toggle(field func(*troubles) *bool) func(*troubles, bool, map[string]string) error {
	return func(t *troubles, on bool, _ map[string]string) error {
		*field(t) = on
		return nil
	}
}

// amount is the set of a fault with one option, whose zero value is no fault.
func amount[T any](option string, parse func(string) (T, error), field func(*troubles) *T) func(*troubles, bool, map[string]string) error {
	return func(t *troubles, on bool, options map[string]string) (err error) {
		var value T
		if on {
			if value, err = parse(options[option]); err != nil {
				return fmt.Errorf("--%s %q: %w", option, options[option], err)
			}
		}
		*field(t) = value
		return nil
	}
}

func parseMemoryLeft(text string) (int64, error) {
	size, err := resource.ParseQuantity(text)
	if err != nil || size.Cmp(resource.MustParse("1Mi")) < 0 || size.Cmp(resource.MustParse("1Ti")) > 0 {
		return 0, errors.New("it must be a size from 1Mi to 1Ti, such as 500Mi")
	}
	return size.Value(), nil
}

func parseDropShare(text string) (float64, error) {
	percent, err := strconv.Atoi(strings.TrimSuffix(text, "%"))
	if err != nil || percent < 1 || percent > 100 {
		return 0, errors.New("it must be a percentage from 1 to 100")
	}
	return float64(percent) / 100, nil
}

var nodeFaultTable = []nodeFault{
	{wire.FaultKind{
		Name: "power-off", Summary: "Kills the node's agent, containers and static pods at once, with no word to anyone. Healing boots it again.",
	}, "loses power: its agent and its containers die at once.",
		toggle(func(t *troubles) *bool { return &t.switchedOff })},
	{wire.FaultKind{
		Name: "stop", Summary: "Stops the node's agent and keeps it down. Its containers go on serving, and nothing restarts or probes them.",
	}, "has its agent stopped. Its containers go on.",
		toggle(func(t *troubles) *bool { return &t.agent.Stopped })},
	{wire.FaultKind{
		Name: "freeze", Summary: "Halts the node's agent with its connections left open, so that calls to it hang. Its containers go on serving.",
	}, "has its agent frozen. Its containers go on.",
		toggle(func(t *troubles) *bool { return &t.agent.Frozen })},
	{wire.FaultKind{
		Name: "isolate", Summary: "Cuts the node off from the API server, other nodes' pods and etcd's peers, while its agent and containers run on.",
	}, "is cut off from the rest of the cluster. Its containers go on.",
		toggle(func(t *troubles) *bool { return &t.isolated })},
	{wire.FaultKind{
		Name:    "hang-runtime",
		Summary: fmt.Sprintf("Makes every call to the node's container runtime hang. Its lease still renews, and its PLEG is unhealthy after %s (3m0s in production).", node.PLEGThreshold),
	}, "has a container runtime that answers nothing. Its containers go on.",
		toggle(func(t *troubles) *bool { return &t.runtime.Hung })},
	{wire.FaultKind{
		Name: "fail-pulls", Summary: "Makes the node's runtime fail every image pull. Running containers are not touched.",
		Options: []wire.FaultOption{{Name: "images", Help: "What becomes of the images that the node has; with them gone, every new container needs a pull", Default: "gone", Choices: []string{"gone", "kept"}}},
	}, "can pull no image, and those that it had are {images}.",
		func(t *troubles, on bool, options map[string]string) error {
			t.runtime.NoRegistry, t.runtime.NoImages = on, on && options["images"] == "gone"
			return nil
		}},
	{wire.FaultKind{
		Name: "fail-mounts", Summary: "Makes the node fail to mount the volumes of every new pod, even its service account token.",
	}, "can mount no volume for a new pod.",
		toggle(func(t *troubles) *bool { return &t.agent.NoMounts })},
	{wire.FaultKind{
		Name: "fail-network", Summary: "Makes the node's runtime fail to set up the network of every new pod sandbox.",
	}, "can give no new pod a network.",
		toggle(func(t *troubles) *bool { return &t.runtime.NoNetwork })},
	{wire.FaultKind{
		Name: "memory-pressure", Modelled: true,
		Summary: "Tells the agent that something else has taken the node's memory. The shortage is modelled; the condition, the taint and the evictions are real.",
		Options: []wire.FaultOption{{Name: "left", Help: "The memory that is left for pods; they are evicted until 100Mi of it is free", Default: "50Mi"}},
	}, "has only {left} of memory left for its pods (modelled).",
		amount("left", parseMemoryLeft, func(t *troubles) *int64 { return &t.agent.MemoryLeft })},
	{wire.FaultKind{
		Name: "disk-pressure", Modelled: true,
		Summary: "Tells the agent that the node's disk is 95% full. The shortage is modelled; the condition, the taint and the evictions are real.",
	}, "has a disk that is 95% full (modelled).",
		toggle(func(t *troubles) *bool { return &t.agent.DiskFull })},
	{wire.FaultKind{
		Name: "lag-proxy", Summary: "Slows each sync of the node's Service proxy, so that connections through it follow stale rules.",
		Options: []wire.FaultOption{{Name: "delay", Help: "How long each sync takes", Default: "2m", Min: "1s", Max: "1h"}},
	}, "has a Service proxy that takes {delay} for each sync.",
		amount("delay", time.ParseDuration, func(t *troubles) *time.Duration { return &t.network.SyncTime })},
	{wire.FaultKind{
		Name: "fill-conntrack", Modelled: true,
		Summary: "Models a full connection table: the node drops the first packet of new connections, while open ones go on.",
		Options: []wire.FaultOption{{Name: "drop", Help: "The share of first packets that is dropped, in percent", Default: "50"}},
	}, "has a full connection table, and drops {drop}% of new connections' first packets (modelled).",
		amount("drop", parseDropShare, func(t *troubles) *float64 { return &t.network.Drops })},
}

func (s *sandbox) nodeFaults() (all []fault.Definition) {
	for _, kind := range nodeFaultTable {
		set := func(on bool) func(context.Context, wire.Fault) error {
			return func(_ context.Context, f wire.Fault) error {
				return s.withMachine(f.Target, func(m *machine) error {
					t := m.currentTroubles()
					if err := kind.set(&t, on, f.Options); err != nil {
						return err
					}
					return s.setTroubles(m, t)
				})
			}
		}
		kind.Layer = "Node"
		all = append(all, fault.Definition{FaultKind: kind.FaultKind, Targets: s.fleet.names, Inject: set(true), Heal: set(false), Tell: kind.tell})
	}
	crash := fault.Definition{
		FaultKind: wire.FaultKind{Name: "crash", Layer: "Node", Summary: "Ends the node's agent once. It starts again, registers, and keeps the containers that it finds."},
		Targets:   s.fleet.names,
		Tell:      sentence("has its agent killed once. The agent starts again, and keeps its containers."),
		Inject:    func(_ context.Context, f wire.Fault) error { return s.withMachine(f.Target, s.restartAgent) },
	}
	return append(slices.Insert(all, 2, crash), fault.Definition{
		FaultKind: wire.FaultKind{Name: "power-off", Layer: "Zone", Summary: "Powers off every node in the zone at once, those of the control plane too."},
		Targets:   s.fleet.zones,
		Tell:      sentence("loses power, and every node in it with it."),
		Inject:    func(_ context.Context, f wire.Fault) error { return s.setZoneOff(f.Target, true) },
		Heal:      func(_ context.Context, f wire.Fault) error { return s.setZoneOff(f.Target, false) },
	})
}

func (s *sandbox) restartAgent(m *machine) error {
	before := m.currentTroubles()
	if before.isOff() || before.agent.Stopped {
		return fmt.Errorf("the agent of %s is not running", m.Name)
	}
	stopped := before
	stopped.agent.Stopped = true
	return errors.Join(s.setTroubles(m, stopped), s.setTroubles(m, before))
}

func (s *sandbox) setZoneOff(zone string, off bool) (err error) {
	s.fleet.changing.Lock()
	defer s.fleet.changing.Unlock()
	s.fleet.setDark(zone, off)
	for _, m := range s.fleet.all() {
		if t := m.currentTroubles(); m.Zone == zone {
			t.zoneOff = off
			err = errors.Join(err, s.setTroubles(m, t))
		}
	}
	return err
}
