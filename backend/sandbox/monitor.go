package sandbox

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

// How often the components are checked, with and without an open page.
const watchedPeriod, unwatchedPeriod = time.Second, 5 * time.Second

// monitor holds the present state that all open pages share.
type monitor struct {
	pages  atomic.Int32
	status latest.Value[wire.Status]
	queues latest.Value[schedulerQueues]
	// stale asks for a check now.
	stale      latest.Value[struct{}]
	publishing sync.Mutex
}

type schedulerQueues struct {
	wire.Queues
	scheduler string
}

// statusChanged has open pages told without waiting for the next check.
func (s *sandbox) statusChanged() { s.monitor.stale.Set(struct{}{}) }

func (s *sandbox) watchStatus(ctx context.Context) {
	s.monitor.status.Set(wire.Status{Phase: wire.PhaseStarting})
	s.running.Go(func() {
		// A check waits for a frozen component, and word of the fault should not.
		for range s.monitor.stale.Follow(ctx) {
			s.publish(nil)
		}
	})
	for booted := s.boot.done; ; {
		_, stale := s.monitor.stale.Get()
		s.publish(new(s.status(ctx)))
		period := unwatchedPeriod
		if s.monitor.pages.Load() > 0 {
			period = watchedPeriod
		}
		select {
		case <-time.After(period):
		case <-stale:
		case <-booted:
			booted = nil
		case <-ctx.Done():
			return
		}
	}
}

// publish passes on a status, or with nil the last one, with the faults now in force.
func (s *sandbox) publish(checked *wire.Status) {
	s.monitor.publishing.Lock()
	defer s.monitor.publishing.Unlock()
	last, _ := s.monitor.status.Get()
	status := last
	if checked != nil {
		status = *checked
	}
	if status.Faults = s.faults.Active(); reflect.DeepEqual(status, last) {
		return
	}
	s.monitor.status.Set(status)
	health := wire.Health{Components: slices.Clone(status.Components), Faults: status.Faults}
	for i, c := range health.Components {
		if c.Member != nil {
			health.Components[i].Member = &wire.Member{Leader: c.Member.Leader, Learner: c.Member.Learner, Term: c.Member.Term}
		}
	}
	s.recorder.Checked(health)
}

func (s *sandbox) observePresent(component string, record *tap.Record) {
	switch {
	case record == nil:
		s.steps.Observe(component, nil)
		s.monitor.queues.Update(func(q *schedulerQueues) {
			if q.scheduler == component {
				*q = schedulerQueues{}
			}
		})
		s.statusChanged()
	case record.Hold != nil:
		s.steps.Observe(component, record.Hold)
	default:
		s.monitor.queues.Set(schedulerQueues{*record.Queues, component})
	}
}
