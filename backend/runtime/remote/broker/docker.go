package broker

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/docker/docker/api/types"
	containers "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/volume"
	"github.com/docker/docker/client"
	"golang.org/x/time/rate"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/docker"
	"controlplane.example/playground/backend/runtime/docker/confine"
)

const (
	openFiles = 4096
	// weightDivisor makes 16 CPUs of requests weigh as much as one sandbox when processors are short.
	weightDivisor = 16
	// measurePatience is long, since the engine walks every volume that it has.
	measurePatience = 10 * time.Minute
	// unmeasurable is the size of what the engine has failed to measure twice in a row.
	unmeasurable = 1 << 50
)

var validSeat = regexp.MustCompile(`^[a-z0-9]{1,32}$`)

type dockerHost struct {
	address, prefix, dir string
	disk                 int64
	client               *client.Client
	// failed holds the containers and volumes that the last measurement had no size for.
	failed map[string]bool
}

// Docker returns a host that gives each seat the instance INSTANCE/SEAT in the engine at an
// address, and keeps its archives in DIR/SEAT. It does not call the engine.
func Docker(address, instance, dir string, limits Limits) (Host, error) {
	c, err := docker.Client(address)
	return &dockerHost{address: address, prefix: instance + "/", dir: dir, disk: limits.Disk, client: c}, err
}

func (h *dockerHost) config(seat string) (docker.Config, error) {
	return docker.Config{
		Host: h.address, Instance: h.prefix + seat, ArchiveDir: filepath.Join(h.dir, seat),
		Tighten: h.tighten, Packets: rate.NewLimiter(packetsPerSecond, packetsPerSecond), ArchiveRoom: h.disk,
	}, need(validSeat.MatchString(seat), "%q cannot name a seat", seat)
}

// tighten adds what only a machine that is shared needs.
func (h *dockerHost) tighten(c *confine.Container) {
	c.Host.PidsLimit, c.Host.CPUShares = new(int64(maxProcesses)), max(2, c.Host.CPUShares/weightDivisor)
	for name, most := range map[string]int64{"fsize": h.disk, "nofile": openFiles, "core": 0} {
		c.Host.Ulimits = append(c.Host.Ulimits, &containers.Ulimit{Name: name, Soft: most, Hard: most})
	}
	// Shared memory of the pod's would outlive the container that was charged for it.
	c.Host.IpcMode = containers.IPCModePrivate
	// When the machine itself runs out of memory, a pod goes before a sandbox.
	c.Host.OomScoreAdj = 900
}

func (h *dockerHost) Open(ctx context.Context, seat string) (runtime.Engine, error) {
	config, err := h.config(seat)
	if err != nil {
		return nil, err
	}
	return docker.New(ctx, config)
}

func (h *dockerHost) Wipe(ctx context.Context, seat string) error {
	config, err := h.config(seat)
	if err == nil {
		err = docker.Sweep(ctx, config)
	}
	if err != nil {
		return fmt.Errorf("cannot remove the sandbox's pods: %w", err)
	}
	return os.RemoveAll(config.ArchiveDir)
}

func (h *dockerHost) Stores(ctx context.Context, seat string) ([]string, error) {
	// Volumes come first, since one that is being archived goes only once its archive exists.
	found, err := h.client.VolumeList(ctx, volume.ListOptions{Filters: filters.NewArgs(
		filters.Arg("label", confine.InstanceLabel+"="+h.prefix+seat), filters.Arg("label", confine.StoreLabel),
	)})
	if err != nil {
		return nil, err
	}
	names := slices.Collect(maps.Keys(runtime.Archives(filepath.Join(h.dir, seat))))
	for _, v := range found.Volumes {
		names = append(names, v.Labels[confine.StoreLabel])
	}
	return names, nil
}

func (h *dockerHost) Measure(ctx context.Context) (map[string]Disk, error) {
	ctx, cancel := context.WithTimeout(ctx, measurePatience)
	defer cancel()
	usage, err := h.client.DiskUsage(ctx, types.DiskUsageOptions{Types: []types.DiskUsageObject{types.ContainerObject, types.VolumeObject}})
	if err != nil {
		return nil, err
	}
	disks, failed := map[string]Disk{}, map[string]bool{}
	of := func(seat string) Disk {
		if _, known := disks[seat]; !known {
			disks[seat] = Disk{map[string]int64{}, runtime.Archives(filepath.Join(h.dir, seat))}
		}
		return disks[seat]
	}
	// The engine fails once for what is being removed, and always for a path that is too long.
	size := func(name string, reported int64) int64 {
		if failed[name] = reported < 0; failed[name] && h.failed[name] {
			return unmeasurable
		}
		return min(max(reported, 0), unmeasurable)
	}
	// The volumes that an image declares have no label, and are found through their container.
	others := map[string]int64{}
	for _, v := range usage.Volumes {
		if v.UsageData == nil {
			continue
		}
		seat, ours := strings.CutPrefix(v.Labels[confine.InstanceLabel], h.prefix)
		if store, isStore := v.Labels[confine.StoreLabel]; !isStore {
			others[v.Name] = size(v.Name, v.UsageData.Size)
		} else if ours {
			of(seat).Stores[store] = max(of(seat).Stores[store], size(v.Name, v.UsageData.Size))
		}
	}
	for _, c := range usage.Containers {
		seat, ours := strings.CutPrefix(c.Labels[confine.InstanceLabel], h.prefix)
		if !ours {
			continue
		}
		pod, isApp := strings.CutPrefix(c.HostConfig.NetworkMode, "container:")
		if !isApp {
			pod = c.ID
		}
		of(seat).Pods[pod] += size(c.ID, c.SizeRw)
		for _, m := range c.Mounts {
			of(seat).Pods[pod] += others[m.Name]
			delete(others, m.Name)
		}
	}
	h.failed = failed
	archived, _ := os.ReadDir(h.dir)
	for _, seat := range archived {
		of(seat.Name())
	}
	return disks, nil
}
