// Package confine decides all that the Docker engine is asked to create, in pure
// functions that start from nothing and copy an allowlist of fields.
//
// [Pod.Pause] configures a pod's sandbox, [Pod.App] one of its containers and
// [Porter] the container through which a store is copied. None is privileged, has
// a host namespace or port, or lacks a limit. Only a pause container has a
// capability beyond the default ones, and it runs no code of the pod's. The only
// paths of the engine's host are those of files that it made in the pod's own volume.
package confine

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/docker/pause/link"
)

// The labels on what the runtime creates.
const (
	InstanceLabel = "example.controlplane.playground.instance"
	StoreLabel    = "example.controlplane.playground.store"
)

// StoreDir is where a porter has its store.
const StoreDir = "/store"

// Container is what to ask of the engine.
type Container struct {
	Name   string
	Config container.Config
	Host   container.HostConfig
}

// Pod is a sandbox, with what the engine has told of it so far.
type Pod struct {
	Instance string
	// Key is unique to this sandbox, and consists of letters and digits.
	Key  string
	Spec runtime.SandboxSpec

	// PauseID and OwnPath are known once the pause container exists. OwnPath is where
	// the engine's host keeps the pod's own volume.
	PauseID, OwnPath string
	// Subpaths says that the engine can mount part of a volume, as it can from API 1.45.
	// An older one ignores the request, and mounts the whole.
	Subpaths bool
}

// OwnVolume names the volume that holds the projected volumes, and for each
// container its subPath copies and termination message.
func (p Pod) OwnVolume() string { return "playground-" + p.Key }

// Volumes names the engine's volumes that end with the sandbox.
func (p Pod) Volumes() []string {
	names := []string{p.OwnVolume()}
	for i, v := range p.Spec.Volumes {
		if !v.Projected && v.Store == "" {
			names = append(names, p.writable(i).Source)
		}
	}
	return names
}

// Find returns the position of a volume in the spec, or an error.
func (p Pod) Find(volume string) (int, error) {
	i := slices.IndexFunc(p.Spec.Volumes, func(v runtime.Volume) bool { return v.Name == volume })
	if i < 0 {
		return 0, fmt.Errorf("the pod has no volume %q", volume)
	}
	return i, nil
}

// ProjectedDir is where in the own volume a projected volume is. Like every name
// there, it comes from a position and not from the pod's words.
func ProjectedDir(i int) string { return fmt.Sprint("projected-", i) }

// writable mounts a writable volume where the pause container has it.
func (p Pod) writable(i int) mount.Mount {
	target := fmt.Sprint("/volumes/", i)
	if store := p.Spec.Volumes[i].Store; store != "" {
		return volumeMount(StoreVolume(p.Instance, store), target, StoreLabels(p.Instance, store))
	}
	return volumeMount(fmt.Sprint(p.OwnVolume(), "-", i), target, labels(p.Instance))
}

// volumeMount has the engine create the volume if need be, and keep it empty.
func volumeMount(name, target string, labels map[string]string) mount.Mount {
	return mount.Mount{Type: mount.TypeVolume, Source: name, Target: target, VolumeOptions: &mount.VolumeOptions{NoCopy: true, Labels: labels}}
}

// Pause returns the pod's first container, and the first request to its program.
func (p Pod) Pause(image string) (Container, link.Setup) {
	c := base(p.Instance, image, runtime.Resources{MemoryLimit: 64 << 20, MilliCPURequest: 1000})
	c.Name = p.name("pause")
	c.Config.Hostname = p.Spec.Hostname
	c.Config.Env = []string{"GOMAXPROCS=2", "GOMEMLIMIT=40MiB"}
	// The program ends with its standard input, and so with the process that attached.
	c.Config.OpenStdin, c.Config.StdinOnce = true, true
	c.Host.IpcMode = container.IPCModeShareable
	c.Host.CapAdd = []string{"NET_ADMIN", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID"}
	c.Host.Devices = []container.DeviceMapping{{PathOnHost: "/dev/net/tun", PathInContainer: "/dev/net/tun", CgroupPermissions: "rw"}}
	c.Host.Mounts = []mount.Mount{volumeMount(p.OwnVolume(), link.OwnDir, labels(p.Instance))}

	setup := link.Setup{IP: p.Spec.IP, Hosts: p.Spec.Hosts, ResolvConf: p.Spec.ResolvConf, FSGroup: -1}
	if p.Spec.FSGroup != nil {
		setup.FSGroup = int(*p.Spec.FSGroup)
	}
	for i, v := range p.Spec.Volumes {
		if v.Projected {
			setup.Projected = append(setup.Projected, ProjectedDir(i))
			continue
		}
		m := p.writable(i)
		c.Host.Mounts = append(c.Host.Mounts, m)
		if v.Store == "" {
			setup.Empty = append(setup.Empty, m.Target)
		} else {
			setup.Stores = append(setup.Stores, m.Target)
		}
	}
	return c, setup
}

// Porter returns a container that has a store at [StoreDir]. It is never started.
func Porter(instance, image, store string) Container {
	c := base(instance, image, runtime.Resources{})
	c.Host.Mounts = []mount.Mount{volumeMount(StoreVolume(instance, store), StoreDir, StoreLabels(instance, store))}
	return c
}

// base can do nothing and reach nothing. It has no log driver: output goes to
// whoever is attached, so none piles up in the engine.
func base(instance, image string, r runtime.Resources) Container {
	return Container{
		Config: container.Config{
			Image: image, Labels: labels(instance),
			Healthcheck: &container.HealthConfig{Test: []string{"NONE"}},
		},
		Host: container.HostConfig{
			NetworkMode: "none", IpcMode: container.IPCModePrivate, CgroupnsMode: container.CgroupnsModePrivate,
			CapDrop: []string{"ALL"}, SecurityOpt: []string{"no-new-privileges"},
			LogConfig: container.LogConfig{Type: "none"},
			Init:      new(false),
			Resources: limits(r),
		},
	}
}

func labels(instance string) map[string]string { return map[string]string{InstanceLabel: instance} }

// StoreLabels are the labels of a store's volume.
func StoreLabels(instance, store string) map[string]string {
	return map[string]string{InstanceLabel: instance, StoreLabel: store}
}

// StoreVolume names a store's volume.
func StoreVolume(instance, store string) string {
	sum := sha256.Sum256([]byte(instance))
	return fmt.Sprintf("playground-%x-%s", sum[:6], unfitForName.ReplaceAllString(store, "-"))
}

var unfitForName = regexp.MustCompile(`[^a-zA-Z0-9.-]`)

// name is for a person who reads "docker ps".
func (p Pod) name(container string) string {
	parts := []string{"playground", p.Spec.Namespace, p.Spec.Name, container, p.Key}
	for i, part := range parts {
		parts[i] = unfitForName.ReplaceAllString(part, "-")
	}
	return strings.Join(parts, "_")
}
