package cli

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"

	"controlplane.example/playground/backend/datadir"
	sandboxes "controlplane.example/playground/backend/launcher"
	"controlplane.example/playground/backend/launcher/container"
	"controlplane.example/playground/backend/runtime/docker"
	"controlplane.example/playground/backend/wire"
)

// fleetOptions say where a shared server's sandboxes run.
type fleetOptions struct {
	mode                  string
	config                container.Config
	memory, disk, reserve resource.QuantityValue
}

func (o *fleetOptions) register(flags *pflag.FlagSet) {
	flags.StringVar(&o.mode, "mode", "class", "class or demo")
	flags.StringVar(&o.config.Image, "image", "controlplane-playground", "the sandboxes' image, built from docker/Dockerfile at this version")
	flags.StringVar(&o.config.Runtime, "oci-runtime", "", "a stronger runtime for the sandboxes, such as runsc")
	flags.Float64Var(&o.config.CPUs, "seat-cpus", container.DefaultCPUs, "the most processors that one sandbox may use")
	flags.Int64Var(&o.config.Processes, "seat-processes", container.DefaultProcesses, "the most processes and threads in one sandbox")
	size := func(value *resource.QuantityValue, name string, usual int64, usage string) {
		value.Quantity = *resource.NewQuantity(usual, resource.BinarySI)
		flags.Var(value, name, usage)
	}
	size(&o.memory, "seat-memory", container.DefaultMemory, "the most memory of one sandbox")
	size(&o.disk, "seat-disk", container.DefaultDisk, "the most disk of one sandbox")
	size(&o.reserve, "disk-reserve", container.DefaultReserve, "the disk that is kept free")
}

func (o *fleetOptions) check() error {
	if o.mode != string(wire.ModeClass) && o.mode != string(wire.ModeDemo) {
		return fmt.Errorf("--mode %s is neither class nor demo", o.mode)
	}
	return nil
}

// fleet returns one that can start sandboxes now.
func (o *fleetOptions) fleet(ctx context.Context, _ datadir.Dir, instance string) (sandboxes.Fleet, machine, error) {
	config := o.config
	config.Instance, config.Memory, config.Disk, config.Reserve = instance, o.memory.Value(), o.disk.Value(), o.reserve.Value()
	var err error
	if config.Host, err = docker.Find(ctx); err != nil {
		return nil, machine{}, err
	}
	found, err := engineMachine(ctx, config.Host)
	if err != nil {
		return nil, found, err
	}
	fleet, err := container.New(config)
	if err == nil {
		err = fleet.Check(ctx)
	}
	return fleet, found, err
}

// What an awake sandbox takes in a lab, and what is left to the system. docs/performance.md has the figures.
const seatMemory, systemMemory, seatsPerCPU = 550 << 20, 2 << 30, 16

// machine is where sandboxes run.
type machine struct {
	about  string
	cpus   int
	memory int64
}

func (m machine) seats() int {
	return max(1, min(int((m.memory-systemMemory)/seatMemory), m.cpus*seatsPerCPU))
}

func engineMachine(ctx context.Context, host string) (machine, error) {
	engine, err := docker.Client(host)
	if err != nil {
		return machine{}, err
	}
	defer engine.Close()
	info, err := engine.Info(ctx)
	return machine{fmt.Sprintf("Docker %s at %s", info.ServerVersion, host), info.NCPU, info.MemTotal}, err
}
