package pod

import (
	"context"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/kubelet/events"

	"controlplane.example/playground/backend/wire"
)

const (
	// ShutdownGrace is how long containers get when the whole node stops.
	ShutdownGrace = 300 * time.Millisecond
	// shortestGrace is the grace period of a pod that is evicted or deleted by force.
	shortestGrace = time.Second
	// signalGrace is the least time between SIGTERM and SIGKILL, whatever a
	// preStop hook has left of the grace period.
	signalGrace = 2 * time.Second
	// maximumGrace keeps an absurd number of seconds from overflowing.
	maximumGrace = 365 * 24 * time.Hour
)

// stopping is a run on its way out: first its preStop hook, then SIGTERM, then SIGKILL.
type stopping struct {
	// deadline ends the grace period.
	deadline time.Time
	why      string
	// endHook is set while the hook runs.
	endHook context.CancelFunc
	// signalled and kill are set from SIGTERM on.
	signalled time.Time
	kill      context.CancelFunc
}

func graceOf(seconds int64) time.Duration {
	return time.Duration(min(max(seconds, 1), int64(maximumGrace/time.Second))) * time.Second
}

func (s *state) gracePeriod() time.Duration {
	switch {
	case s.pod.DeletionGracePeriodSeconds != nil:
		return graceOf(*s.pod.DeletionGracePeriodSeconds)
	case s.pod.Spec.TerminationGracePeriodSeconds != nil:
		return graceOf(*s.pod.Spec.TerminationGracePeriodSeconds)
	}
	return graceOf(v1.DefaultTerminationGracePeriodSeconds)
}

// ending returns why the pod must stop for good, if it must, and with what grace.
func (w *Worker) ending(removed bool) (why string, grace time.Duration) {
	if limit := w.pod.Spec.ActiveDeadlineSeconds; limit != nil && w.killAt.IsZero() && !w.over() && w.due(w.startTime.Add(graceOf(*limit))) {
		w.fail(&failure{
			reason: "DeadlineExceeded", message: "Pod was active on the node longer than the specified deadline",
			severity: v1.EventTypeNormal, why: "the pod has passed its deadline",
		})
	}
	if f := w.verdict.Load(); f != nil && w.failure == nil && !w.over() {
		w.failure = f
		w.announceFailure(f)
	}
	switch {
	case removed && w.cfg.Static:
		return "its manifest has changed or gone", w.gracePeriod()
	case removed:
		return "the pod is being deleted", shortestGrace
	case w.failure != nil && w.failure.urgent:
		return w.failure.why, shortestGrace
	case w.failure != nil:
		return w.failure.why, w.gracePeriod()
	case w.pod.DeletionTimestamp != nil:
		return "the pod is being deleted", w.gracePeriod()
	case !w.killAt.IsZero() || podutil.IsPodTerminal(w.pod) || w.over():
		return "the pod has finished", w.gracePeriod()
	}
	return "", 0
}

// terminate stops all containers, and finishes the pod when none is left. A later
// call can only shorten the grace.
func (w *Worker) terminate(ctx context.Context, why string, grace time.Duration) {
	if at := time.Now().Add(grace); w.killAt.IsZero() || at.Before(w.killAt) {
		w.killAt = at
	}
	for _, c := range w.containers {
		if c.run == nil {
			continue
		}
		w.stop(c, grace, "Stopping container "+c.spec.Name, why)
		if w.killAt.Before(c.run.stop.deadline) {
			c.run.stop.deadline = w.killAt
		}
	}
	if w.anyRuns() {
		return
	}
	w.removeSandbox(ctx)
	w.objects.Close()
	w.cfg.Node.Addresses.Release(Identity(w.pod))
	w.conclude()
}

// stop begins to end a running container, once. [Worker.pressStops] carries on,
// and the exit arrives as any other does.
func (w *Worker) stop(c *container, grace time.Duration, message, why string) {
	if c.run.stop != nil {
		return
	}
	w.event(c, v1.EventTypeNormal, events.KillingContainer, message)
	c.run.endGuarding()
	c.run.stop = &stopping{deadline: time.Now().Add(grace), why: why}
	w.beforeStop(c)
}

// stopToRestart is stop for a container that has failed even if it exits cleanly.
func (w *Worker) stopToRestart(c *container, grace time.Duration, message, why string) {
	c.again = c.again || c.restartsOnFailure(&w.pod.Spec) && !podutil.ContainerShouldRestart(*c.spec, w.pod.Spec, 0)
	w.stop(c, grace, message, why)
}

// pressStops sends the signals that are due. When the pod ends, sidecars wait for
// the other containers and go from last to first.
func (w *Worker) pressStops() {
	ahead := false
	for _, sidecars := range []bool{false, true} {
		for _, c := range slices.Backward(w.containers) {
			if c.run == nil || (c.role == roleSidecar) != sidecars {
				continue
			}
			if c.run.stop != nil {
				w.pressStop(c, sidecars && ahead && !w.killAt.IsZero())
			}
			ahead = true
		}
	}
}

func (w *Worker) pressStop(c *container, awaitsTurn bool) {
	stop := c.run.stop
	expired := w.due(stop.deadline)
	if stop.kill == nil {
		if !expired && (stop.endHook != nil || awaitsTurn) {
			return
		}
		if stop.endHook != nil {
			stop.endHook()
		}
		w.step(wire.StepStop, c, time.Now()).done("tells %s to stop, because %s", w.title(c), stop.why)
		w.signal(c.run, max(time.Until(stop.deadline), signalGrace))
	}
	if expired && w.due(stop.signalled.Add(signalGrace)) {
		stop.kill()
	}
}

func (w *Worker) signal(r *run, grace time.Duration) {
	ctx, kill := context.WithCancel(context.Background())
	r.stop.signalled, r.stop.kill = time.Now(), kill
	w.helpers.Go(func() {
		defer kill()
		r.Stop(ctx, grace)
	})
}

// killWithin ends r with no hook and no word to anyone.
func (w *Worker) killWithin(r *run, grace time.Duration) {
	r.died()
	if r.stop == nil {
		r.stop = &stopping{deadline: time.Now()}
	}
	if r.stop.kill == nil {
		w.signal(r, grace)
	} else {
		time.AfterFunc(grace, r.stop.kill)
	}
}

// shutDown ends everything that the worker started, and tells nobody.
func (w *Worker) shutDown(ctx context.Context) {
	w.abandon()
	for _, c := range w.containers {
		if c.unusedLog != nil {
			c.unusedLog.Close()
		}
		if c.run != nil {
			w.killWithin(c.run, ShutdownGrace)
		}
	}
	w.helpers.Wait()
	_, _ = w.freeSandbox(ctx)
	w.objects.Close()
}
