package container

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	containers "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/mount"

	"controlplane.example/playground/backend/launcher"
	"controlplane.example/playground/backend/launcher/inside"
)

// InstanceLabel holds [Config.Instance] on each container and volume.
const InstanceLabel = "example.controlplane.playground.fleet"

const (
	idLabel, roleLabel = InstanceLabel + ".sandbox", InstanceLabel + ".role"
	// specLabel tells whether a stopped container is still the one that would be made.
	specLabel = InstanceLabel + ".spec"
)

// A sandbox has at most one container of each role.
const (
	roleSandbox = "sandbox"
	roleChore   = "chore"
	roleMeter   = "meter"
)

const (
	// relayUser is not the learner, who therefore cannot signal or trace a relay.
	relayUser = "65534:65534"

	cpuPeriod = 100_000
	// sharedSize takes from the sandbox's memory.
	sharedSize                = 8 << 20
	meterMemory, meterThreads = 256 << 20, 64
)

type spec struct {
	containers.Config
	Host containers.HostConfig
}

func (f *fleet) ours(role string) filters.Args {
	return filters.NewArgs(filters.Arg("label", InstanceLabel+"="+f.Instance), filters.Arg("label", roleLabel+"="+role))
}

// name is unambiguous, since neither an ID nor a role has a dash. The volume has the sandbox's.
func (b *box) name(role string) string { return "playground-" + b.Instance + "-" + b.id + "-" + role }

func (b *box) labels(role string) map[string]string {
	return map[string]string{InstanceLabel: b.Instance, idLabel: b.id, roleLabel: role}
}

// spec is all that confines a container.
func (b *box) spec(role, image string, command []string) spec {
	tmpfs := func(size int) string { return fmt.Sprintf("size=%d,mode=1777,exec,nosuid,nodev", size) }
	ulimit := func(name string, value int64) *containers.Ulimit {
		return &containers.Ulimit{Name: name, Soft: value, Hard: value}
	}
	return spec{
		Config: containers.Config{
			Image: image, Entrypoint: command, User: fmt.Sprintf("%d:%[1]d", launcher.User(b.id)), Hostname: "playground", Labels: b.labels(role),
			Healthcheck: &containers.HealthConfig{Test: []string{"NONE"}},
			// Only the supervisor calls on its loopback interface, and the rest start sooner with none.
			NetworkDisabled: role != roleSandbox,
		},
		Host: containers.HostConfig{
			Runtime: b.Runtime, NetworkMode: "none", IpcMode: "private", CgroupnsMode: "private",
			CapDrop: []string{"ALL"}, SecurityOpt: []string{"no-new-privileges"}, ReadonlyRootfs: true,
			LogConfig: containers.LogConfig{Type: "none"},
			// The command brings its own, whatever the engine's default.
			Init: new(false),
			// The engine makes the volume with the container, if need be.
			Mounts: []mount.Mount{{
				Type: mount.TypeVolume, Source: b.name(roleSandbox), Target: inside.Volume,
				VolumeOptions: &mount.VolumeOptions{Labels: b.labels(roleSandbox)},
			}},
			Tmpfs:   map[string]string{inside.TempDir: tmpfs(launcher.TempSize), inside.RunDir: tmpfs(launcher.RunSize)},
			ShmSize: sharedSize,
			// When the machine itself runs out of memory, a sandbox goes before the server.
			OomScoreAdj: 500,
			Resources: containers.Resources{
				Memory: b.Memory, MemorySwap: b.Memory, PidsLimit: &b.Processes,
				// Unlike NanoCPUs, a quota may exceed the machine's.
				CPUPeriod: cpuPeriod, CPUQuota: int64(b.CPUs * cpuPeriod),
				Ulimits: []*containers.Ulimit{ulimit("fsize", b.Disk), ulimit("nofile", launcher.OpenFiles), ulimit("core", 0)},
			},
		},
	}
}

// meterSpec is out of the learner's hands: another user, in another cgroup, with the rights
// to read every folder and, among the sandbox's processes, to see what they hold open.
func (b *box) meterSpec(amongProcesses bool) spec {
	s := b.spec(roleMeter, b.Image, inside.Meter(b.Disk))
	s.User, s.Env = "0:0", []string{"GOMAXPROCS=2"}
	// It ends with the server's connection, so that none is left behind.
	s.OpenStdin, s.StdinOnce, s.Host.AutoRemove = true, true, true
	s.Host.Runtime, s.Host.Tmpfs, s.Host.OomScoreAdj, s.Host.CapAdd = "", nil, 0, []string{"DAC_OVERRIDE"}
	s.Host.Mounts[0].ReadOnly, s.Host.Mounts[0].VolumeOptions.NoCopy = true, true
	s.Host.Memory, s.Host.MemorySwap, s.Host.PidsLimit = meterMemory, meterMemory, new(int64(meterThreads))
	if amongProcesses {
		s.Host.PidMode, s.Host.CapAdd = containers.PidMode("container:"+b.name(roleSandbox)), append(s.Host.CapAdd, "SYS_PTRACE")
	}
	return s
}

func (s spec) digest() string {
	text, _ := json.Marshal(s)
	return fmt.Sprintf("%x", sha256.Sum256(text))
}
