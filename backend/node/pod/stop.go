package pod

import (
	"context"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/kubelet/events"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/wire"
)

const (
	// ShutdownGrace is how long containers get when the whole node stops.
	ShutdownGrace = 300 * time.Millisecond
	// minimumGrace is what the kubelet gives even to a pod deleted by force.
	minimumGrace = 2 * time.Second
	// maximumGrace keeps an absurd number of seconds from overflowing.
	maximumGrace = 365 * 24 * time.Hour
)

func graceOf(seconds int64) time.Duration {
	return max(time.Duration(min(seconds, int64(maximumGrace/time.Second)))*time.Second, minimumGrace)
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

// ending reports whether the pod must stop for good, and with what grace.
func (w *Worker) ending(removed bool, now time.Time) (time.Duration, bool) {
	if removed && !w.cfg.Static {
		return minimumGrace, true
	}
	if removed || !w.killAt.IsZero() || w.pod.DeletionTimestamp != nil || podutil.IsPodTerminal(w.pod) || w.over() {
		return w.gracePeriod(), true
	}
	if limit := w.pod.Spec.ActiveDeadlineSeconds; limit != nil {
		deadline := w.startTime.Add(time.Duration(*limit) * time.Second)
		if !now.Before(deadline) {
			w.reason, w.message = "DeadlineExceeded", "Pod was active on the node longer than the specified deadline"
			w.event(nil, v1.EventTypeNormal, w.reason, w.message)
			return w.gracePeriod(), true
		}
		w.wake(deadline)
	}
	return 0, false
}

// terminate stops the containers together, then the sidecars from last to
// first, and finishes the pod. A later call can only shorten the grace.
func (w *Worker) terminate(ctx context.Context, grace time.Duration) {
	if at := time.Now().Add(grace); w.killAt.IsZero() || at.Before(w.killAt) {
		w.killAt = at
	}
	why := "the pod is being deleted"
	switch {
	case w.reason != "":
		why = "the pod has passed its deadline"
	case w.wanted.Err() == nil:
		why = "the pod has finished"
	case w.cfg.Static:
		why = "its manifest has changed or gone"
	}
	running := false
	for _, sidecars := range []bool{false, true} {
		for _, c := range slices.Backward(w.containers) {
			if c.run == nil || (c.role == roleSidecar) != sidecars {
				continue
			}
			c.run.endGuarding()
			expired := w.due(w.killAt)
			if !sidecars || !running || expired {
				w.stop(c, time.Until(w.killAt), "Stopping container "+c.spec.Name, why)
			}
			if expired {
				c.run.kill()
			}
			running = true
		}
	}
	if !running {
		w.finish(ctx)
	}
}

// stop tells a running container to end, once. The exit arrives as any other does.
func (w *Worker) stop(c *container, grace time.Duration, message, why string) {
	if c.run.kill != nil {
		return
	}
	w.event(c, v1.EventTypeNormal, events.KillingContainer, message)
	w.step(wire.StepStop, c, time.Now()).done("tells %s to stop, because %s", w.title(c), why)
	w.signal(c.run, grace)
}

func (w *Worker) signal(r *run, grace time.Duration) {
	r.endGuarding()
	ctx, kill := context.WithCancel(context.Background())
	r.kill = kill
	w.helpers.Go(func() {
		defer kill()
		r.Stop(ctx, max(grace, 0))
	})
}

func (w *Worker) exited(c *container, exit runtime.Exit) {
	ended := &v1.ContainerStateTerminated{
		ExitCode: int32(exit.Code), Reason: "Completed", ContainerID: c.run.id, //nolint:gosec // exit codes are small
		StartedAt: metav1.NewTime(c.run.startedAt), FinishedAt: metav1.NewTime(exit.At),
	}
	outcome, message := wire.OutcomeOK, ""
	if exit.Code != 0 {
		ended.Reason = "Error"
		if c.run.kill == nil {
			outcome, message = wire.OutcomeFailed, fmt.Sprintf("Error: exit code %d", exit.Code)
		}
	}
	w.step(wire.StepExit, c, exit.At).ended(outcome, message, "sees %s exit with code %d", w.title(c), exit.Code)
	c.run, c.ended, c.endedBefore = nil, ended, c.ended
	if w.killAt.IsZero() && !w.over() {
		// The restart may follow at once, and must not hide that the pod was not ready.
		w.report()
	}
}

// finish frees what the pod held, once none of its containers runs.
func (w *Worker) finish(ctx context.Context) {
	step := w.step(wire.StepRemove, nil, time.Now())
	if w.sandbox != nil {
		if err := w.sandbox.Remove(ctx); err != nil {
			w.event(nil, v1.EventTypeWarning, events.FailedToKillPod, "error killing pod: "+err.Error())
			step.failed(err.Error(), "cannot remove the sandbox of %s", w.pod.Name)
		} else {
			step.done("removes the sandbox of %s", w.pod.Name)
		}
		w.sandbox = nil
	}
	w.cfg.Node.Addresses.Release(string(w.pod.UID))
	w.conclude()
}

// conclude gives an end to every container whose turn had come.
func (s *state) conclude() {
	turn := true
	for _, c := range s.containers {
		c.waiting, c.again = nil, false
		if c.ended == nil && turn {
			c.image = c.spec.Image
			c.ended = &v1.ContainerStateTerminated{
				ExitCode: 137, Reason: "ContainerStatusUnknown",
				Message: "The container could not be located when the pod was terminated",
			}
		}
		if c.role != roleApp && !s.initialized && !c.succeeded() {
			turn = false
		}
	}
	s.hasSandbox, s.finished = false, true
}

// shutDown ends everything that the worker started, and tells nobody.
func (w *Worker) shutDown(ctx context.Context) {
	close(w.quit)
	w.abandon()
	for _, c := range w.containers {
		if c.unusedLog != nil {
			c.unusedLog.Close()
		}
		if c.run == nil {
			continue
		}
		if c.run.kill == nil {
			w.signal(c.run, ShutdownGrace)
		}
		defer time.AfterFunc(ShutdownGrace, c.run.kill).Stop()
	}
	w.helpers.Wait()
	if w.sandbox != nil {
		_ = w.sandbox.Remove(ctx)
	}
}
