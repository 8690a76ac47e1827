package pod

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/kubelet/events"

	"controlplane.example/playground/backend/node/podlog"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/wire"
)

// tend starts c if it should run and may, and stops it if its image has changed.
func (w *Worker) tend(ctx context.Context, c *container) {
	switch {
	case c.run != nil:
		if c.image != c.spec.Image && c.role != roleInit && c.run.kill == nil {
			c.again = true
			w.stop(c, w.gracePeriod(), fmt.Sprintf("Container %s definition changed, will be restarted", c.spec.Name), "its image has changed")
		}
	case c.done(&w.pod.Spec):
	case w.backedOff(c) && w.due(c.attempt.at) && w.ensureImage(c):
		w.launch(ctx, c)
	}
}

// backedOff reports whether c has waited long enough since it last ended.
func (w *Worker) backedOff(c *container) bool {
	if c.ended == nil || c.cleared {
		return true
	}
	ended := c.ended.FinishedAt.Time
	delay := c.crashes.wait(ended)
	if delay == 0 || w.due(ended.Add(delay)) {
		c.crashes, c.cleared = c.crashes.tried(ended, time.Now()), true
		return true
	}
	if c.waiting == nil && w.due(ended.Add(linger)) {
		message := fmt.Sprintf("back-off %s restarting failed container=%s pod=%s", delay, c.spec.Name, w.fullName())
		c.waiting = &v1.ContainerStateWaiting{Reason: reasonCrashLoop, Message: message}
		w.event(c, v1.EventTypeWarning, events.BackOffStartContainer,
			fmt.Sprintf("Back-off restarting failed container %s in pod %s", c.spec.Name, w.fullName()))
		w.step(wire.StepBackOff, c, time.Now()).failed(message, "waits %s before it restarts %s, which keeps exiting", delay, w.title(c))
	}
	return false
}

// block leaves c waiting until a later try, and reports whether the cause is a new one.
func (w *Worker) block(c *container, reason, message string) bool {
	c.waiting = &v1.ContainerStateWaiting{Reason: reason, Message: message}
	fresh := c.attempt.failed(message, time.Now())
	w.wake(c.attempt.at)
	return fresh
}

func (w *Worker) launch(ctx context.Context, c *container) {
	step := w.step(wire.StepCreate, c, time.Now())
	created, log, reason, err := w.create(c)
	if err != nil {
		if w.wanted.Err() != nil {
			return
		}
		w.event(c, v1.EventTypeWarning, events.FailedToCreateContainer, "Error: "+err.Error())
		if w.block(c, reason, err.Error()) {
			step.failed(err.Error(), "cannot create %s, and keeps trying", w.title(c))
		}
		return
	}
	w.event(c, v1.EventTypeNormal, events.CreatedContainer, "Container created")
	step.done("creates %s", w.title(c))

	verb := "starts"
	if c.ended != nil {
		c.restarts++
		verb = "restarts"
	}
	c.image, c.waiting, c.again, c.cleared, c.attempt = c.spec.Image, nil, false, false, retry{}
	id := w.cfg.Runtime.Info().Name + "://" + created.ID()
	step = w.step(wire.StepStart, c, time.Now())
	if err := created.Start(ctx); err != nil {
		log.Close()
		w.event(c, v1.EventTypeWarning, events.FailedToStartContainer, "Error: "+err.Error())
		step.failed(err.Error(), "cannot start %s", w.title(c))
		c.endedBefore, c.ended = c.ended, &v1.ContainerStateTerminated{
			ExitCode: 128, Reason: reasonStartError, Message: err.Error(), ContainerID: id, FinishedAt: metav1.Now(),
		}
		w.notify()
		return
	}
	w.event(c, v1.EventTypeNormal, events.StartedContainer, "Container started")
	step.done("%s %s", verb, w.title(c))

	r := &run{Container: created, id: id, startedAt: step.began}
	r.probing, r.endProbing = context.WithCancel(ctx)
	r.guarding, r.endGuarding = context.WithCancel(r.probing)
	c.run = r
	w.helpers.Go(func() {
		exit := r.Wait()
		r.endProbing()
		log.Close()
		w.post(func() { w.exited(c, exit) })
	})
	w.beginProbes(c)
}

// create returns, with an error, the reason to show in c's status.
func (w *Worker) create(c *container) (_ runtime.Container, _ *podlog.Log, reason string, _ error) {
	spec, err := w.containerSpec(c.spec, w.cfg.Node.Allocatable(), w.objects())
	if err != nil {
		return nil, nil, reasonConfigError, err
	}
	// A try that creates nothing must not push the last run's log out.
	if c.unusedLog == nil {
		if c.unusedLog, err = c.logs.Next(); err != nil {
			return nil, nil, reasonCreateError, fmt.Errorf("cannot create the container's log: %w", err)
		}
	}
	log := c.unusedLog
	spec.Output = log
	created, err := w.sandbox.CreateContainer(w.wanted, spec)
	if err != nil {
		return nil, nil, reasonCreateError, err
	}
	c.unusedLog = nil
	return created, log, "", nil
}
