package sandbox

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/pace"
	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

// How often the components are checked: with an open page, without one, and with one on a crowded
// machine while all is well. A fault, an exit or an election has them checked at once.
const watchedPeriod, unwatchedPeriod, crowdedPeriod = time.Second, 5 * time.Second, 3 * time.Second

// monitor holds the present state that all open pages share.
type monitor struct {
	pages  atomic.Int32
	status latest.Value[wire.Status]
	// queues are those of the scheduler that is at work.
	queues latest.Value[wire.Queues]
	// stale asks for a check now.
	stale      latest.Value[struct{}]
	publishing sync.Mutex
	// reported holds the latest queues of each scheduler that has led, under publishing.
	reported map[string]wire.Queues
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
		status := s.status(ctx)
		s.publish(&status)
		period := watchedPeriod
		if s.monitor.pages.Load() == 0 {
			period = unwatchedPeriod
		} else if pace.IsCrowded() && status.Phase == wire.PhaseReady && len(status.Faults) == 0 {
			period = crowdedPeriod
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
	s.monitor.pickQueues()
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
		s.monitor.reportQueues(component, wire.Queues{})
		s.statusChanged()
	case record.Hold != nil:
		s.steps.Observe(component, record.Hold)
	default:
		s.monitor.reportQueues(component, *record.Queues)
	}
}

func (m *monitor) reportQueues(scheduler string, queues wire.Queues) {
	m.publishing.Lock()
	defer m.publishing.Unlock()
	if m.reported == nil {
		m.reported = map[string]wire.Queues{}
	}
	m.reported[scheduler] = queues
	m.pickQueues()
}

// pickQueues passes over a scheduler that is frozen, or has lost its Lease and not noticed yet.
func (m *monitor) pickQueues() {
	var picked wire.Queues
	status, _ := m.status.Get()
	for _, c := range status.Components {
		if queues := m.reported[c.Name]; queues.Running && c.Ready && !c.Standby {
			picked = queues
		}
	}
	if last, _ := m.queues.Get(); !reflect.DeepEqual(picked, last) {
		m.queues.Set(picked)
	}
}
