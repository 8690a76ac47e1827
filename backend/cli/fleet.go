package cli

import (
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"

	"controlplane.example/playground/backend/datadir"
	sandboxes "controlplane.example/playground/backend/launcher"
	"controlplane.example/playground/backend/launcher/container"
	"controlplane.example/playground/backend/runtime/docker"
	"controlplane.example/playground/backend/runtime/remote/broker"
	"controlplane.example/playground/backend/wire"
)

// fleetOptions say where a shared server's sandboxes run.
type fleetOptions struct {
	mode                  string
	config                container.Config
	memory, disk, reserve resource.QuantityValue

	pods                 string
	images               []string
	podsCPUs             float64
	podsMemory, podsDisk resource.QuantityValue

	cluster clusterOptions
}

func (o *fleetOptions) register(flags *pflag.FlagSet) {
	o.cluster.register(flags)
	flags.StringVar(&o.mode, "mode", "class", "class or demo")
	flags.StringVar(&o.config.Image, "image", "controlplane-playground", "the sandboxes' image, built from docker/Dockerfile at this version")
	flags.StringVar(&o.config.Runtime, "oci-runtime", "", "a stronger runtime for the sandboxes, such as runsc")
	flags.Float64Var(&o.config.CPUs, "seat-cpus", sandboxes.DefaultCPUs, "the most processors that one sandbox may use")
	flags.Int64Var(&o.config.Processes, "seat-processes", sandboxes.DefaultProcesses, "the most processes and threads in one sandbox")
	size := func(value *resource.QuantityValue, name string, usual int64, usage string) {
		value.Quantity = *resource.NewQuantity(usual, resource.BinarySI)
		flags.Var(value, name, usage)
	}
	size(&o.memory, "seat-memory", sandboxes.DefaultMemory, "the most memory of one sandbox")
	size(&o.disk, "seat-disk", sandboxes.DefaultDisk, "the most disk of one sandbox")
	size(&o.reserve, "disk-reserve", container.DefaultReserve, "the disk that is kept free")

	flags.StringVar(&o.pods, "pods", "docker", "what runs a class's pods: docker or sim; the demo's are always simulated")
	flags.StringSliceVar(&o.images, "allow-image", broker.DefaultImages, "a repository, or one tag of it, that pods may run besides the demo app; may be repeated, and replaces the default")
	flags.Float64Var(&o.podsCPUs, "pods-cpus", float64(broker.DefaultLimits.MilliCPU)/1000, "the most that the CPU limits of one seat's containers may add up to")
	size(&o.podsMemory, "pods-memory", broker.DefaultLimits.Memory, "the most that the memory limits of one seat's containers may add up to")
	size(&o.podsDisk, "pods-disk", broker.DefaultLimits.Disk, "the most disk of one seat's pods, and again of its persistent volumes")
}

func (o *fleetOptions) check() error {
	if o.mode != string(wire.ModeClass) && o.mode != string(wire.ModeDemo) {
		return fmt.Errorf("--mode %s is neither class nor demo", o.mode)
	}
	if o.pods != "docker" && o.pods != "sim" {
		return fmt.Errorf("--pods %s is neither docker nor sim", o.pods)
	}
	return o.cluster.check(o.pods)
}

// fleet returns one that can start sandboxes now.
func (o *fleetOptions) fleet(ctx context.Context, dir datadir.Dir, instance string) (sandboxes.Fleet, machine, error) {
	config := o.config
	config.Instance, config.Memory, config.Disk, config.Reserve = instance, o.memory.Value(), o.disk.Value(), o.reserve.Value()
	if o.cluster.namespace != "" {
		return o.cluster.fleet(ctx, config)
	}
	var err error
	if config.Host, err = docker.Find(ctx); err != nil {
		return nil, machine{}, err
	}
	found, err := engineMachine(ctx, config.Host)
	if err != nil {
		return nil, found, err
	}
	fleet, err := o.newFleet(config, dir)
	if err == nil {
		err = fleet.Check(ctx)
	}
	return fleet, found, err
}

func (o *fleetOptions) newFleet(config container.Config, dir datadir.Dir) (sandboxes.Fleet, error) {
	if o.pods == "sim" || o.mode == string(wire.ModeDemo) {
		return container.New(config)
	}
	if config.Runtime != "" {
		slog.Warn("Pods do not use --oci-runtime; with --pods sim, nothing of a learner's runs outside it", "runtime", config.Runtime)
	}
	limits := broker.Limits{Memory: o.podsMemory.Value(), MilliCPU: int64(o.podsCPUs * 1000), Disk: o.podsDisk.Value()}
	host, err := broker.Docker(config.Host, config.Instance, dir.PodArchives(), limits)
	if err != nil {
		return nil, err
	}
	pods, err := broker.New(host, limits, o.images)
	if err != nil {
		return nil, err
	}
	config.Pods = pods
	fleet, err := container.New(config)
	return brokered{fleet, pods}, err
}

// brokered is a fleet whose pods need looking after too.
type brokered struct {
	sandboxes.Fleet
	pods *broker.Broker
}

func (b brokered) Run(ctx context.Context) {
	var both sync.WaitGroup
	defer both.Wait()
	both.Go(func() { b.pods.Run(ctx) })
	b.Fleet.Run(ctx)
}

// What an awake sandbox takes in a lab, and what is left to the system. docs/performance.md has the figures.
const seatMemory, systemMemory, seatsPerCPU = 550 << 20, 2 << 30, 16

// machine is where sandboxes run.
type machine struct {
	about  string
	cpus   int
	memory int64
	// assumed is the number of seats where there is nothing to count them by.
	assumed int
}

func (m machine) seats() int {
	if m.assumed > 0 {
		return m.assumed
	}
	return max(1, min(int((m.memory-systemMemory)/seatMemory), m.cpus*seatsPerCPU))
}

func engineMachine(ctx context.Context, host string) (machine, error) {
	engine, err := docker.Client(host)
	if err != nil {
		return machine{}, err
	}
	defer engine.Close()
	info, err := engine.Info(ctx)
	return machine{about: fmt.Sprintf("Docker %s at %s", info.ServerVersion, host), cpus: info.NCPU, memory: info.MemTotal}, err
}
