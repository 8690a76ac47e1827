package pod

import (
	"errors"
	"fmt"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/kubelet/events"
	"k8s.io/kubernetes/pkg/util/parsers"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/wire"
)

// ensureImage returns c's image, pulled if its policy says so, or nil if c must wait.
func (w *Worker) ensureImage(c *container) *runtime.Image {
	image, policy := c.spec.Image, c.spec.ImagePullPolicy
	step := w.step(wire.StepPull, c, time.Now())
	unusable := func(eventReason, reason, message string) *runtime.Image {
		w.event(c, v1.EventTypeWarning, eventReason, message)
		w.event(c, v1.EventTypeWarning, events.FailedToCreateContainer, "Error: "+reason)
		if w.block(c, reason, message) {
			step.failed(message, "cannot use the image %s for %s", image, w.pod.Name)
		}
		return nil
	}
	if _, _, _, err := parsers.ParseImageName(image); err != nil {
		return unusable(events.FailedToInspectImage, reasonInvalidImage, fmt.Sprintf("Failed to apply default image tag %q: %v", image, err))
	}
	if policy == v1.PullAlways {
		return w.pull(c)
	}
	switch present, err := w.cfg.Runtime.Image(w.wanted, image); {
	case w.wanted.Err() != nil:
		return nil
	case errors.Is(err, runtime.ErrNotAllowed) && policy != v1.PullNever:
		// The pull is refused too, and backs off as it would for an image that a registry denies.
	case err != nil:
		return unusable(events.FailedToInspectImage, reasonInspectError, fmt.Sprintf("Failed to inspect image %q: %v", image, err))
	case present != nil:
		w.event(c, v1.EventTypeNormal, events.PulledImage, fmt.Sprintf("Container image %q already present on machine and can be accessed by the pod", image))
		step.ended(wire.OutcomeSkipped, "", "already has the image %s for %s", image, w.pod.Name)
		return present
	case policy == v1.PullNever:
		return unusable(events.ErrImageNeverPullPolicy, reasonNeverPull, fmt.Sprintf("Container image %q is not present with pull policy of Never", image))
	}
	return w.pull(c)
}

func (w *Worker) pull(c *container) *runtime.Image {
	image := c.spec.Image
	if failed := c.pulls.lastTry; !w.due(failed.Add(c.pulls.delay)) {
		if c.waiting != nil && c.waiting.Reason == reasonPullError && w.due(failed.Add(linger)) {
			message := fmt.Sprintf("Back-off pulling image %q", image)
			w.event(c, v1.EventTypeNormal, events.BackOffPullImage, message)
			w.event(c, v1.EventTypeWarning, events.FailedToCreateContainer, "Error: "+reasonPullBackOff)
			message = fmt.Sprintf("%s: %s: %s", message, reasonPullError, c.waiting.Message)
			c.waiting = &v1.ContainerStateWaiting{Reason: reasonPullBackOff, Message: message}
			w.step(wire.StepBackOff, c, time.Now()).failed(message, "waits %s before it tries again to pull %s for %s", besideProduction(c.pulls.delay), image, w.pod.Name)
		}
		return nil
	}

	// A pull can be long, and the pod's address should not wait for it.
	w.report()
	w.event(c, v1.EventTypeNormal, events.PullingImage, fmt.Sprintf("Pulling image %q", image))
	step := w.step(wire.StepPull, c, time.Now())
	err := w.cfg.Runtime.PullImage(w.wanted, image, w.pullProgress(c))
	if errors.Is(err, runtime.ErrOffline) {
		// A kubelet would fail here, which would stop a class that has no internet.
		if present, _ := w.cfg.Runtime.Image(w.wanted, image); present != nil {
			w.event(c, v1.EventTypeWarning, "RegistryUnreachable", fmt.Sprintf("Using the machine's copy of image %q, where a real kubelet would report ErrImagePull: %v", image, err))
			step.ended(wire.OutcomeSkipped, err.Error(), "cannot reach the registry, and uses the copy of %s that it has for %s", image, w.pod.Name)
			c.pulls = backOff{}
			return present
		}
	}
	var pulled *runtime.Image
	if err == nil {
		if pulled, err = w.cfg.Runtime.Image(w.wanted, image); err == nil && pulled == nil {
			err = errors.New("the image was removed as soon as it was pulled")
		}
	}
	now := time.Now()
	switch {
	case w.wanted.Err() != nil:
		return nil
	case err != nil:
		message := fmt.Sprintf("Failed to pull image %q: %v", image, err)
		w.event(c, v1.EventTypeWarning, events.FailedToPullImage, message)
		w.event(c, v1.EventTypeWarning, events.FailedToCreateContainer, "Error: "+reasonPullError)
		step.failed(message, "cannot pull the image %s for %s", image, w.pod.Name)
		c.waiting = &v1.ContainerStateWaiting{Reason: reasonPullError, Message: err.Error()}
		c.pulls = c.pulls.tried(now, now)
		w.wake(now.Add(linger))
		return nil
	}
	took := now.Sub(step.began).Truncate(time.Millisecond)
	w.event(c, v1.EventTypeNormal, events.PulledImage, fmt.Sprintf("Successfully pulled image %q in %v (%v including waiting). Image size: %d bytes.", image, took, took, pulled.Size))
	step.done("pulls the image %s for %s", image, w.pod.Name)
	c.pulls = backOff{}
	return pulled
}

// progressInterval is the least time between two steps that show a pull's progress.
const progressInterval = 2 * time.Second

// pullProgress may be called from any goroutine, while the worker waits for the pull.
func (w *Worker) pullProgress(c *container) func(done, total int64) {
	var mu sync.Mutex
	shown := time.Now()
	return func(done, total int64) {
		mu.Lock()
		defer mu.Unlock()
		if total > 0 && time.Since(shown) >= progressInterval {
			shown = time.Now()
			w.step(wire.StepPull, c, shown).done("has pulled %.1f of %.1f MB of the image %s for %s", float64(done)/1e6, float64(total)/1e6, c.spec.Image, w.pod.Name)
		}
	}
}
