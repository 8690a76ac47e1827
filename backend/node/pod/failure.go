package pod

import (
	"time"

	v1 "k8s.io/api/core/v1"

	"controlplane.example/playground/backend/node/eviction"
	"controlplane.example/playground/backend/wire"
)

// failure is the node's own decision to end a pod as Failed.
type failure struct {
	reason, message string
	// severity is that of its Event, and why continues "because" in the trace.
	severity, why string
	// urgent overrides the pod's grace period.
	urgent bool
}

// Evict ends the pod at once, to free a resource.
func (w *Worker) Evict(resource v1.ResourceName, message string) {
	w.fail(&failure{reason: eviction.Reason, message: message, severity: v1.EventTypeWarning, why: "the node is short of " + string(resource), urgent: true})
}

// Reject ends a pod that was admitted and would no longer be.
func (w *Worker) Reject(r *Rejection) {
	w.fail(&failure{reason: r.Reason, message: rejectedPrefix + r.Message, severity: v1.EventTypeWarning, why: "the pod no longer fits the node", urgent: true})
}

// Failing reports whether the node has decided to end the pod.
func (w *Worker) Failing() bool { return w.verdict.Load() != nil }

func (w *Worker) fail(f *failure) {
	if w.verdict.CompareAndSwap(nil, f) {
		w.abandon()
		w.notify()
	}
}

func (w *Worker) announceFailure(f *failure) {
	w.event(nil, f.severity, f.reason, f.message)
	w.step(wire.StepStop, nil, time.Now()).failed(f.message, "ends %s as %s, because %s", w.pod.Name, f.reason, f.why)
}
