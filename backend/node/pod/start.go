package pod

import (
	"context"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/kubelet/events"

	"controlplane.example/playground/backend/node/podlog"
	"controlplane.example/playground/backend/node/podspec"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/wire"
)

// tend starts c if it should run and may, and stops it if its spec has changed.
func (w *Worker) tend(ctx context.Context, c *container) {
	switch {
	case c.run != nil:
		if c.role == roleApp || c.role == roleSidecar {
			w.followSpec(c)
		}
	case c.done(&w.pod.Spec) || w.refusesEphemeral(c):
	case w.backedOff(c) && w.due(c.attempt.at) && (c.ended == nil || w.sandboxAlive()):
		if image := w.ensureImage(c); image != nil {
			w.launch(ctx, c, image)
		}
	}
}

func (w *Worker) followSpec(c *container) {
	switch {
	case c.run.stop != nil:
	case c.image != c.spec.Image:
		c.again = true
		w.stop(c, w.gracePeriod(), fmt.Sprintf("Container %s definition changed, will be restarted", c.spec.Name), "its image has changed")
	case c.resizeRestarts():
		c.again = true
		w.stop(c, w.gracePeriod(), fmt.Sprintf("Container %s resize requires restart", c.spec.Name), "its resources have changed")
	case !c.limitsPending():
		c.resources = c.spec.Resources
	}
}

// sandboxAlive comes before a restart, since a container may have ended because
// its sandbox did, and the node's next relist may be a second away.
func (w *Worker) sandboxAlive() bool {
	ctx, cancel := context.WithTimeout(w.wanted, runtimeTimeout)
	defer cancel()
	switch alive, err := w.cfg.Runtime.Relist(ctx); {
	case err != nil:
		w.wake(time.Now().Add(linger))
	case !slices.Contains(alive, w.sandbox.ID()):
		w.SandboxGone(w.sandbox.ID())
	default:
		return true
	}
	return false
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
	if (c.waiting == nil || c.waiting.Reason != reasonCrashLoop) && w.due(ended.Add(linger)) {
		pod := podspec.FullName(w.pod)
		message := fmt.Sprintf("back-off %s restarting failed container=%s pod=%s", delay, c.spec.Name, pod)
		c.waiting = &v1.ContainerStateWaiting{Reason: reasonCrashLoop, Message: message}
		w.event(c, v1.EventTypeWarning, events.BackOffStartContainer, fmt.Sprintf("Back-off restarting failed container %s in pod %s", c.spec.Name, pod))
		w.step(wire.StepBackOff, c, time.Now()).failed(message, "waits %s before it restarts %s, which keeps exiting", besideProduction(delay), w.title(c))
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

func (w *Worker) launch(ctx context.Context, c *container, image *runtime.Image) {
	step := w.step(wire.StepCreate, c, time.Now())
	created, log, reason, err := w.create(c, image)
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
	if c.role == roleEphemeral && slices.Contains(podspec.AddedCapabilities(c.spec), podspec.DebugCapability) {
		w.event(c, v1.EventTypeWarning, "NotSupported", "The playground's nodes add no capability: this container runs without "+podspec.DebugCapability)
	}
	w.event(c, v1.EventTypeNormal, events.CreatedContainer, "Container created")
	step.done("creates %s", w.title(c))

	verb := "starts"
	if c.ended != nil {
		c.restarts++
		verb = "restarts"
	}
	c.image, c.imageID, c.resources = c.spec.Image, image.ID, c.spec.Resources
	c.waiting, c.again, c.cleared, c.attempt = nil, false, false, retry{}
	id := w.cfg.Runtime.Info().Name + "://" + created.ID()
	step = w.step(wire.StepStart, c, time.Now())
	if err := created.Start(ctx); err != nil {
		log.Close()
		w.discard(created)
		w.event(c, v1.EventTypeWarning, events.FailedToStartContainer, "Error: "+err.Error())
		step.failed(err.Error(), "cannot start %s", w.title(c))
		w.record(c, &v1.ContainerStateTerminated{
			ExitCode: 128, Reason: reasonStartError, Message: err.Error(), ContainerID: id, StartedAt: metav1.Unix(0, 0), FinishedAt: metav1.Now(),
		}, &v1.ContainerStateWaiting{Reason: reasonRunError, Message: err.Error()})
		w.notify()
		return
	}
	w.event(c, v1.EventTypeNormal, events.StartedContainer, "Container started")
	step.done("%s %s", verb, w.title(c))

	r := &run{Container: created, id: id, log: log, startedAt: time.Now()}
	r.alive, r.died = context.WithCancel(ctx)
	r.guarding, r.endGuarding = context.WithCancel(r.alive)
	c.run = r
	w.helpers.Go(func() {
		exit := r.Wait()
		r.died()
		log.Close()
		w.post(ctx, func() { w.exited(c, exit) })
	})
	w.afterStart(c)
}

// create returns, with an error, the reason to show in c's status.
func (w *Worker) create(c *container, image *runtime.Image) (_ runtime.Container, _ *podlog.Log, reason string, _ error) {
	spec, err := w.describe(c, image)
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

func (w *Worker) describe(c *container, image *runtime.Image) (runtime.ContainerSpec, error) {
	in := podspec.Inputs{Place: w.place(), Objects: w.objects.Getter(w.wanted), ImageUser: image.User}
	if w.cfg.OnHost {
		// With Service variables, a host process would dial cluster addresses.
		return podspec.Process(w.pod, c.spec, in)
	}
	if in.Services = w.cfg.Node.Services(); w.volumes != nil {
		in.Volumes = w.volumes.ReadOnly()
	}
	spec, err := podspec.Container(w.pod, c.spec, in)
	if err != nil || c.target == "" {
		return spec, err
	}
	target := w.container(c.target)
	if target == nil || target.run == nil {
		return spec, fmt.Errorf("unable to find target container %s", c.target)
	}
	spec.Target = target.run.ID()
	return spec, nil
}

// discard frees a container that is dead. Its log and its exit stay with us.
func (w *Worker) discard(dead runtime.Container) {
	w.removals.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), runtimeTimeout)
		defer cancel()
		// What is left goes with the sandbox.
		_ = dead.Remove(ctx)
	})
}
