package broker

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/remote/call"
)

// removalPatience bounds a removal in the engine, which tries again by itself.
const removalPatience = time.Minute

var errRemoved = errors.New("the pod's sandbox has been removed")

type pod struct {
	runtime.Sandbox
	uid     string
	volumes []runtime.Volume
	// life ends when the pod is to go. Its cause is an [eviction] if the sandbox did not ask.
	life context.Context
	end  context.CancelCauseFunc
	// containers counts those that are not yet removed.
	containers sync.WaitGroup

	// changing is held while something is made or written in the pod, and guards weights.
	changing sync.Mutex
	// weights are those of the projected volumes, as charged.
	weights map[string]int64
}

// runPod returns once the pod is gone.
func (s *session) runPod(ctx context.Context, c *call.Call, node runtime.Runtime, spec runtime.SandboxSpec) error {
	if err := checkPod(spec); err != nil {
		return err
	}
	if why, evicted := s.evicted.LoadAndDelete(spec.UID); evicted {
		return why.(error)
	}
	if err := s.podCount.take(1); err != nil {
		return err
	}
	defer s.podCount.give(1)
	unmount, err := s.mountStores(ctx, storesOf(spec.Volumes))
	if err != nil {
		return err
	}
	defer unmount()
	network := &network{session: s, ip: spec.IP}
	spec.Network = network
	sandbox, err := node.RunSandbox(ctx, spec)
	if err != nil {
		return err
	}
	id := sandbox.ID()
	network.pod.Store(&id)
	p := &pod{Sandbox: sandbox, uid: spec.UID, volumes: spec.Volumes, weights: map[string]int64{}}
	p.life, p.end = context.WithCancelCause(ctx)
	defer s.seat.unmeasured.Store(true)
	defer s.pods.add(id, p)()
	c.Reply(call.Answer{ID: id}, nil)

	// The one frame that may follow asks for the removal.
	_, _ = c.Receive(p.life)
	p.end(nil)
	// Whoever has the lock after this finds that the pod has ended.
	p.changing.Lock()
	defer s.projected.give(sum(p.weights))
	p.changing.Unlock()
	p.containers.Wait()
	return remove(ctx, sandbox.Remove)
}

// remove goes on after its caller has gone.
func remove(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removalPatience)
	defer cancel()
	return do(ctx)
}

func (s *session) onPod(ctx context.Context, c *call.Call, r call.Request) error {
	p, err := s.pods.find("pod", r.ID)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(p.life, cancel)()
	if r.Op == call.CreateContainer {
		return s.runContainer(ctx, c, p, r.Container)
	}
	return s.writeVolume(ctx, c, p, r.Name, r.Files)
}

// change runs f alone, unless the pod has ended.
func (p *pod) change(f func() error) error {
	p.changing.Lock()
	defer p.changing.Unlock()
	if p.life.Err() != nil {
		return errRemoved
	}
	return f()
}

func (s *session) writeVolume(ctx context.Context, c *call.Call, p *pod, volume string, listed []call.File) error {
	if err := need(slices.Contains(p.volumes, runtime.Volume{Name: volume, Projected: true}), "the pod has no projected volume %.80q", volume); err != nil {
		return err
	}
	weight, err := weigh(listed)
	if err == nil {
		err = s.projected.take(weight)
	}
	if err != nil {
		return err
	}
	// After a success, that is the weight of the old content.
	defer func() { s.projected.give(weight) }()
	files, err := receiveFiles(ctx, c, listed)
	if err != nil {
		return err
	}
	return p.change(func() error {
		// The caller cannot cancel this, or the engine would hold files that nobody is charged for.
		err := p.WriteVolume(p.life, volume, files)
		if err == nil {
			weight, p.weights[volume] = p.weights[volume], weight
		}
		return err
	})
}

func receiveFiles(ctx context.Context, c *call.Call, listed []call.File) (map[string]runtime.File, error) {
	files := map[string]runtime.File{}
	var frame call.Frame
	for _, file := range listed {
		data := make([]byte, file.Size)
		for rest := data; len(rest) > 0; {
			n := copy(rest, frame.Data)
			if rest, frame.Data = rest[n:], frame.Data[n:]; len(rest) > 0 {
				var err error
				if frame, err = c.Receive(ctx); err != nil {
					return nil, err
				}
			}
		}
		files[file.Path] = runtime.File{Data: data, Mode: file.Mode.Perm()}
	}
	return files, nil
}
