package pod

import (
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/kubelet/events"

	"controlplane.example/playground/backend/node/podspec"
	"controlplane.example/playground/backend/wire"
)

// reminderInterval repeats the Event of a refusal before the last one expires.
const reminderInterval = 20 * time.Minute

// refuse keeps every container that does not run waiting. A Failed pod would be
// replaced by its controller, without end.
func (w *Worker) refuse() {
	for _, c := range w.containers {
		if c.run == nil && !c.done(&w.pod.Spec) {
			c.waiting = &v1.ContainerStateWaiting{Reason: reasonConfigError, Message: w.refusal.Error()}
		}
	}
	w.announceRefusal(nil, &w.refused, w.refusal.Error(), w.pod.Name)
}

// refusesEphemeral leaves the pod's other containers alone.
func (w *Worker) refusesEphemeral(c *container) bool {
	if c.role != roleEphemeral {
		return false
	}
	err := podspec.CheckEphemeral(w.pod, c.spec.Name)
	if err != nil {
		c.waiting = &v1.ContainerStateWaiting{Reason: reasonConfigError, Message: err.Error()}
		w.announceRefusal(c, &c.attempt, err.Error(), w.title(c))
	}
	return err != nil
}

func (w *Worker) announceRefusal(c *container, last *retry, message, what string) {
	if message != last.cause {
		w.step(wire.StepAdmit, c, time.Now()).ended(wire.OutcomeRefused, message, "will not start %s, and leaves it waiting", what)
	} else if !w.due(last.at) {
		return
	}
	*last = retry{cause: message, at: time.Now().Add(reminderInterval)}
	w.wake(last.at)
	w.event(c, v1.EventTypeWarning, events.FailedToCreateContainer, "Error: "+message)
}
