package broker

import (
	"context"
	"fmt"
	"sync"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/remote/call"
)

// session is one stream from a sandbox, and all that was made through it.
type session struct {
	broker *Broker
	seat   *seat
	engine runtime.Engine
	calls  *call.Session

	pods       registry[*pod]
	containers registry[*container]
	nodes      names
	flows      flows
	// evicted says, by UID, why a pod was ended for its disk. The pod hears it at its next try.
	evicted sync.Map

	podCount, containerCount, memory, cpu, projected *budget
}

func newSession(b *Broker, seat *seat, engine runtime.Engine, calls *call.Session) *session {
	return &session{
		broker: b, seat: seat, engine: engine, calls: calls, nodes: names{most: maxNodes, what: "nodes"},
		podCount: count(maxPods, "pods"), containerCount: count(maxContainers, "containers"),
		memory:    amount(b.limits.Memory, 1<<20, "Mi", "memory limits"),
		cpu:       amount(b.limits.MilliCPU, 1, "m", "CPU limits"),
		projected: amount(maxProjected, 1<<10, "Ki", "projected volumes"),
	}
}

// answer gives every call its last answer, unless it carried a connection.
func (s *session) answer(ctx context.Context, c *call.Call, r call.Request) {
	if s.seat.calls.Wait(ctx) == nil && s.pace(ctx, work[r.Op]) == nil {
		if r.Op == call.Dial {
			s.dial(ctx, c, r)
		} else {
			c.Reply(s.do(ctx, c, r))
		}
	}
}

// pace does not queue a call that costs the engine nothing, such as a relist, behind those that do.
func (s *session) pace(ctx context.Context, cost int) error {
	if cost == 0 {
		return nil
	}
	return s.seat.work.WaitN(ctx, cost)
}

func (s *session) do(ctx context.Context, c *call.Call, r call.Request) (a call.Answer, err error) {
	switch r.Op {
	case call.Info:
		a.Info = s.engine.Node("").Info()
	case call.RemoveStore:
		err = s.removeStore(ctx, r.Name)
	case call.Relist, call.Image, call.Pull, call.RunPod:
		return s.onNode(ctx, c, r)
	case call.WriteVolume, call.CreateContainer:
		return a, s.onPod(ctx, c, r)
	case call.Usage, call.Exec, call.Attach:
		return s.onContainer(ctx, c, r)
	default:
		err = fmt.Errorf("there is no call %.80q", r.Op)
	}
	return a, err
}

func (s *session) onNode(ctx context.Context, c *call.Call, r call.Request) (a call.Answer, err error) {
	if err = subdomain("node", r.Node); err == nil {
		_, err = s.nodes.add(r.Node)
	}
	if err != nil {
		return a, err
	}
	node := s.engine.Node(r.Node)
	switch r.Op {
	case call.Relist:
		a.Alive, err = node.Relist(ctx)
	case call.RunPod:
		err = s.runPod(ctx, c, node, r.Pod)
	default:
		if r.Name, err = s.broker.images.admit(r.Name); err != nil {
			return a, err
		} else if r.Op == call.Pull {
			return a, s.pull(ctx, c, node, r.Name)
		}
		a.Image, err = node.Image(ctx, r.Name)
	}
	return a, err
}

// pull counts an image that the engine lacks, since it stays there for good.
func (s *session) pull(ctx context.Context, c *call.Call, node runtime.Runtime, image string) error {
	present, err := node.Image(ctx, image)
	added := false
	if err == nil && present == nil {
		added, err = s.seat.pulled.add(image)
	}
	if err != nil {
		return err
	}
	err = node.PullImage(ctx, image, func(done, total int64) { c.Tell(call.Progress, call.Answer{Done: done, Total: total}) })
	// One that was cancelled may have come in all the same.
	if added && err != nil && ctx.Err() == nil {
		s.seat.pulled.remove(image)
	}
	return err
}

// registry holds a session's pods or containers, by ID.
type registry[T any] struct{ all sync.Map }

func (r *registry[T]) add(id string, item T) (remove func()) {
	r.all.Store(id, item)
	return func() { r.all.Delete(id) }
}

func (r *registry[T]) find(what, id string) (T, error) {
	found, _ := r.all.Load(id)
	item, known := found.(T)
	return item, need(known, "there is no %s %.80q", what, id)
}

func (r *registry[T]) list() (items []T) {
	for _, item := range r.all.Range {
		items = append(items, item.(T))
	}
	return items
}
