package sim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/socket"
	"controlplane.example/playground/backend/runtime/sim/vfs"
)

// podFiles are the files of /etc that a pod's containers share.
var podFiles = []string{"hosts", "resolv.conf", "hostname"}

type sandbox struct {
	id      string
	node    *node
	spec    runtime.SandboxSpec
	net     *socket.Stack
	etc     *vfs.Disk
	volumes map[string]volume
	// processes is nil unless the containers share them.
	processes *proc.Namespace

	mu sync.Mutex
	// containers is nil once the sandbox is removed.
	containers map[string]*container
}

type volume struct {
	runtime.Volume
	disk *vfs.Disk
}

func newSandbox(n *node, spec runtime.SandboxSpec) (*sandbox, error) {
	s := &sandbox{
		id: newID(), node: n, spec: spec, net: socket.New(spec.IP, spec.Network), etc: n.engine.pool.NewDisk(0o755),
		volumes: map[string]volume{}, containers: map[string]*container{},
	}
	if spec.ShareProcesses {
		s.processes = proc.NewNamespace(true)
	}
	var err error
	for i, text := range []string{spec.Hosts, spec.ResolvConf, spec.Hostname + "\n"} {
		err = errors.Join(err, s.etc.View().WriteFile(podFiles[i], []byte(text), 0o644))
	}
	for _, v := range spec.Volumes {
		err = errors.Join(err, s.addVolume(v))
	}
	if err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

func (s *sandbox) addVolume(v runtime.Volume) (err error) {
	disk := s.node.engine.pool.NewDisk(0o777)
	if v.Store != "" {
		if disk, err = s.node.engine.stores.get(v.Store); err != nil {
			return fmt.Errorf("volume %q: %w", v.Name, err)
		}
	}
	if s.spec.FSGroup != nil {
		disk.Share(int(*s.spec.FSGroup))
	}
	s.volumes[v.Name] = volume{v, disk}
	return nil
}

func (s *sandbox) ID() string { return s.id }

func (s *sandbox) WriteVolume(_ context.Context, name string, files map[string]runtime.File) error {
	if !s.volumes[name].Projected {
		return fmt.Errorf("the pod has no projected volume %q", name)
	}
	return s.volumes[name].disk.Project(files, s.spec.FSGroup)
}

func (s *sandbox) CreateContainer(_ context.Context, spec runtime.ContainerSpec) (runtime.Container, error) {
	image, err := parseImage(spec.Image)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	processes := s.processes
	switch target := s.containers[spec.Target]; {
	case s.containers == nil:
		return nil, errors.New("the pod's sandbox has been removed")
	case target != nil:
		processes = target.group.Namespace
	case spec.Target != "":
		return nil, fmt.Errorf("the pod has no container %s to target", spec.Target)
	case processes == nil:
		processes = proc.NewNamespace(false)
	}
	count := &s.node.engine.containers
	if count.Add(1) > MaxContainers {
		count.Add(-1)
		return nil, fmt.Errorf("the simulated runtime holds at most %d containers", MaxContainers)
	}
	c, err := newContainer(s, spec, image.kind(), processes)
	if err != nil {
		count.Add(-1)
		return nil, err
	}
	s.containers[c.id] = c
	return c, nil
}

func (s *sandbox) forget(c *container) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.containers, c.id)
	s.node.engine.containers.Add(-1)
}

func (s *sandbox) Dial(_ context.Context, protocol runtime.Protocol, from netip.Addr, port int) (net.Conn, error) {
	return s.net.Deliver(protocol, from, port)
}

func (s *sandbox) Remove(context.Context) error {
	s.remove()
	return nil
}

func (s *sandbox) remove() {
	s.mu.Lock()
	containers := slices.Collect(maps.Values(s.containers))
	s.containers = nil
	s.mu.Unlock()
	for _, c := range containers {
		c.remove()
	}
	s.etc.Free()
	for _, v := range s.volumes {
		if v.Store == "" {
			v.disk.Free()
		}
	}
	s.node.mu.Lock()
	defer s.node.mu.Unlock()
	delete(s.node.sandboxes, s.id)
}
