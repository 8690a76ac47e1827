package pod

import (
	"fmt"
	"strconv"
	"time"

	v1 "k8s.io/api/core/v1"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

// step is something that the worker has begun to do, to the pod or to one container.
type step struct {
	w         *Worker
	name      wire.Step
	container *container
	began     time.Time
}

func (w *Worker) step(name wire.Step, c *container, began time.Time) step {
	return step{w, name, c, began}
}

func (s step) done(format string, args ...any) {
	s.ended(wire.OutcomeOK, "", format, args...)
}

func (s step) failed(message, format string, args ...any) {
	s.ended(wire.OutcomeFailed, message, format, args...)
}

// ended observes the step. format continues "The kubelet on NODE".
func (s step) ended(outcome wire.Outcome, message, format string, args ...any) {
	node, pod := s.w.cfg.Node, s.w.pod
	detail := &wire.Kubelet{Step: s.name, Simulated: s.w.cfg.Runtime.Info().Simulated}
	if s.container != nil {
		detail.Container = s.container.spec.Name
	}
	// A static pod has no resourceVersion, and so revision zero.
	revision, _ := strconv.ParseInt(pod.ResourceVersion, 10, 64)
	node.Observe(tap.Action{Revision: revision, Event: wire.Event{
		Time:      s.began,
		Micros:    time.Since(s.began).Microseconds(),
		Stage:     wire.StageKubelet,
		Actor:     node.Name,
		Component: node.Name,
		Outcome:   outcome,
		Summary:   fmt.Sprintf("The kubelet on %s %s.", node.Name, fmt.Sprintf(format, args...)),
		Message:   message,
		Object:    &wire.ObjectRef{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: string(pod.UID)},
		Kubelet:   detail,
	}})
}

// title names a container in a summary.
func (w *Worker) title(c *container) string {
	kind := [...]string{roleInit: "init container", roleSidecar: "sidecar", roleApp: "container", roleEphemeral: "ephemeral container"}[c.role]
	return fmt.Sprintf("%s %s of %s", kind, c.spec.Name, w.pod.Name)
}

func (w *Worker) announceReady() {
	w.step(wire.StepReady, nil, time.Now()).done("finds %s ready", w.pod.Name)
}

// event records an Event about container c, or about the pod if c is nil.
func (w *Worker) event(c *container, severity, reason, message string) {
	about := &v1.ObjectReference{
		APIVersion: "v1", Kind: "Pod", Namespace: w.pod.Namespace, Name: w.pod.Name,
		UID: w.pod.UID, ResourceVersion: w.pod.ResourceVersion,
	}
	switch {
	case c == nil:
	case c.role == roleApp:
		about.FieldPath = "spec.containers{" + c.spec.Name + "}"
	case c.role == roleEphemeral:
		about.FieldPath = "spec.ephemeralContainers{" + c.spec.Name + "}"
	default:
		about.FieldPath = "spec.initContainers{" + c.spec.Name + "}"
	}
	w.cfg.Node.Events.Event(about, severity, reason, message)
}
