package docker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/docker/docker/api/types"
	containers "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/versions"
	"github.com/docker/docker/pkg/stdcopy"

	"controlplane.example/playground/backend/podnet/pipe"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/docker/confine"
	"controlplane.example/playground/backend/runtime/docker/pause/link"
	"controlplane.example/playground/backend/runtime/docker/tunnel"
)

type sandbox struct {
	engine *Engine
	node   string
	pod    confine.Pod
	link   *link.Link
	tunnel *tunnel.Tunnel
	// alive ends with the link. Its cause has the pause program's last words.
	alive context.Context
	end   context.CancelCauseFunc
	leave func()

	// writing keeps projected in step with the volumes.
	writing   sync.Mutex
	projected map[string]map[string]link.File

	mu         sync.Mutex
	runs       int
	containers map[string]*container
}

func (n node) RunSandbox(ctx context.Context, spec runtime.SandboxSpec) (runtime.Sandbox, error) {
	if !spec.IP.Is4() || spec.Network == nil {
		return nil, errors.New("a sandbox needs an IPv4 address and a network")
	}
	ctx, done, err := n.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	s := &sandbox{
		engine: n.Engine, node: n.name,
		pod:       confine.Pod{Instance: n.instance, Key: strings.ToLower(rand.Text()[:12]), Spec: spec},
		projected: map[string]map[string]link.File{}, containers: map[string]*container{},
	}
	if s.leave, err = take(n.podPlaces, "pods"); err != nil {
		return nil, err
	}
	if err := s.prepare(ctx); err != nil {
		s.leave()
		return nil, err
	}
	s.alive, s.end = context.WithCancelCause(n.life)
	context.AfterFunc(s.alive, s.leave)
	if err := s.start(ctx); err != nil {
		// What this fails to remove is removed later.
		_ = s.Remove(ctx)
		return nil, plain(err)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.sandboxes[s] = struct{}{}
	return s, nil
}

func (s *sandbox) prepare(ctx context.Context) error {
	e := s.engine
	if err := e.awaitSweep(ctx); err != nil {
		return err
	}
	if err := e.pause.Ensure(ctx, e.client); err != nil {
		return err
	}
	return each(s.pod.Spec.Volumes, func(v runtime.Volume) error {
		if v.Store == "" {
			return nil
		}
		return e.stores.Open(ctx, v.Store)
	})
}

func (s *sandbox) start(ctx context.Context) error {
	e := s.engine
	release, err := acquire(ctx, e.starting)
	if err != nil {
		return err
	}
	defer release()
	pause, setup := s.pod.Pause(e.pause.Name)
	if s.pod.PauseID, err = e.create(ctx, pause); err != nil {
		return err
	}
	own, err := e.client.VolumeInspect(ctx, s.pod.OwnVolume())
	if err != nil {
		return err
	}
	s.pod.OwnPath, s.pod.Subpaths = own.Mountpoint, versions.GreaterThanOrEqualTo(e.client.ClientVersion(), "1.45")
	stream, err := e.attach(ctx, s.pod.PauseID, true)
	if err != nil {
		return err
	}
	context.AfterFunc(s.alive, stream.Close)
	s.link = link.New(stream.Conn)
	if s.tunnel, err = tunnel.New(s.pod.Spec.IP, s.pod.Spec.Network, link.MTU); err != nil {
		return err
	}
	go s.tunnel.Run(s.alive, s.link.SendPacket)
	go s.listen(stream)
	if err := e.client.ContainerStart(ctx, s.pod.PauseID, containers.StartOptions{}); err != nil {
		return err
	}
	_, err = s.call(ctx, link.Request{Setup: &setup})
	return err
}

// listen serves the link until the pause program or the engine goes away.
func (s *sandbox) listen(stream types.HijackedResponse) {
	r, w := io.Pipe()
	go func() {
		err := s.link.Serve(r, s.deliver, nil)
		r.CloseWithError(err)
		s.end(link.ErrClosed)
	}()
	var complaint opening
	_, _ = stdcopy.StdCopy(w, &complaint, stream.Reader)
	if len(complaint) > 0 {
		s.end(fmt.Errorf("%w: %s", link.ErrClosed, strings.TrimSpace(string(complaint))))
	}
	_ = w.Close()
}

// deliver holds the pod's link up while the pods send too much.
func (s *sandbox) deliver(packet []byte) {
	if pace := s.engine.packets; pace == nil || pace.Wait(s.alive) == nil {
		s.tunnel.Deliver(packet)
	}
}

// opening keeps the first few lines' worth of what is written to it.
type opening []byte

func (o *opening) Write(p []byte) (int, error) {
	*o = append(*o, p[:min(len(p), 512-len(*o))]...)
	return len(p), nil
}

func (s *sandbox) call(ctx context.Context, r link.Request) ([]byte, error) {
	answer, err := s.link.Call(ctx, r)
	if errors.Is(err, link.ErrClosed) && s.alive.Err() != nil {
		err = s.whyStopped()
	}
	return answer, err
}

func (s *sandbox) whyStopped() error {
	if s.engine.life.Err() != nil {
		return errClosed
	}
	return context.Cause(s.alive)
}

func (s *sandbox) ID() string { return s.pod.PauseID }

func (s *sandbox) Dial(ctx context.Context, protocol runtime.Protocol, from netip.Addr, port int) (net.Conn, error) {
	from = from.Unmap()
	if (protocol != runtime.TCP && protocol != runtime.UDP) || port < 1 || port > math.MaxUint16 || from.Is6() {
		return nil, fmt.Errorf("cannot connect to %s port %d from %s", protocol, port, from)
	}
	if !from.IsValid() || from.IsLoopback() {
		from = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	} else if from != s.pod.Spec.IP {
		return s.tunnel.Dial(ctx, protocol, from, uint16(port))
	}
	// The pod's kernel drops a packet from outside that claims one of its own addresses.
	to, stream := netip.AddrPortFrom(from, uint16(port)), s.link.NewStream()
	if _, err := s.call(ctx, link.Request{Dial: &link.Dial{Stream: stream.ID, Protocol: string(protocol), To: to}}); err != nil {
		stream.Reset()
		return nil, err
	}
	pair := pipe.Stream
	if protocol == runtime.UDP {
		pair = pipe.Datagram
	}
	near, far := pair(netip.AddrPortFrom(from, 0), to)
	go stream.Carry(far)
	return near, nil
}

func (s *sandbox) containerIDs() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.containers))
}

func (s *sandbox) Remove(ctx context.Context) error {
	e := s.engine
	s.end(link.ErrClosed)
	s.leave()
	e.mu.Lock()
	delete(e.sandboxes, s)
	e.mu.Unlock()
	if e.life.Err() != nil {
		return nil
	}
	return e.nowOrLater(ctx, func(ctx context.Context) error {
		ids := s.containerIDs()
		if s.pod.PauseID != "" {
			ids = append(ids, s.pod.PauseID)
		}
		if err := each(ids, func(id string) error { return e.removeContainer(ctx, id) }); err != nil {
			return err
		}
		return each(s.pod.Volumes(), func(name string) error { return e.removeVolume(ctx, name) })
	})
}
