package pod

import (
	"context"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/kubelet/events"

	"controlplane.example/playground/backend/wire"
)

// afterStart runs c's postStart hook, and then begins its probes. Until the hook
// returns c counts as being created, and no later container starts.
func (w *Worker) afterStart(c *container) {
	r, hooks := c.run, c.spec.Lifecycle
	if hooks == nil || hooks.PostStart == nil || w.cfg.OnHost {
		w.beginProbes(c)
		return
	}
	r.creating = true
	step := w.step(wire.StepStart, c, time.Now())
	w.runHook(r.guarding, c, hooks.PostStart, func(err error) {
		if err == nil {
			step.done("runs the postStart hook of %s", w.title(c))
			r.creating = false
			w.beginProbes(c)
			return
		}
		w.event(c, v1.EventTypeWarning, events.FailedPostStartHook, "PostStartHook failed")
		step.failed(err.Error(), "finds that the postStart hook of %s fails", w.title(c))
		r.failure = &v1.ContainerStateWaiting{Reason: reasonHookError, Message: err.Error()}
		w.stop(c, w.gracePeriod(), events.FailedPostStartHook, "its postStart hook failed")
	})
}

// beforeStop begins c's preStop hook, if it has one.
func (w *Worker) beforeStop(c *container) {
	stop, hooks := c.run.stop, c.spec.Lifecycle
	if hooks == nil || hooks.PreStop == nil || w.cfg.OnHost {
		return
	}
	var ctx context.Context
	ctx, stop.endHook = context.WithCancel(c.run.alive)
	step := w.step(wire.StepStop, c, time.Now())
	w.runHook(ctx, c, hooks.PreStop, func(err error) {
		stop.endHook()
		if stop.endHook = nil; err == nil {
			step.done("runs the preStop hook of %s", w.title(c))
			return
		}
		w.event(c, v1.EventTypeWarning, events.FailedPreStopHook, "PreStopHook failed")
		step.failed(err.Error(), "finds that the preStop hook of %s fails", w.title(c))
	})
}

// runHook has the worker's goroutine call then, unless ctx ends first.
func (w *Worker) runHook(ctx context.Context, c *container, hook *v1.LifecycleHandler, then func(error)) {
	target, pod := w.target(c), w.pod
	w.helpers.Go(func() {
		err := target.Hook(ctx, hook, pod)
		w.post(ctx, func() { then(err) })
	})
}
