package pod

import (
	"context"
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"controlplane.example/playground/backend/node/podlog"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/wire"
)

// The kubelet's bounds on termination messages.
const (
	podMessageLimit = 12 << 10
	logTailLines    = 80
	logTailBytes    = 2 << 10
)

func (w *Worker) exited(c *container, exit runtime.Exit) {
	r := c.run
	ended := &v1.ContainerStateTerminated{
		ExitCode: int32(exit.Code), Reason: "Completed", ContainerID: r.id, //nolint:gosec // exit codes are small
		StartedAt: metav1.NewTime(r.startedAt), FinishedAt: metav1.NewTime(exit.At), Message: w.terminationMessage(c, exit),
	}
	switch step := w.step(wire.StepExit, c, exit.At); {
	case exit.OOMKilled:
		ended.Reason = "OOMKilled"
		step.failed(fmt.Sprintf("OOMKilled: exit code %d", exit.Code), "sees that %s was killed for using more memory than it may", w.title(c))
	case exit.Code != 0 && r.stop == nil:
		ended.Reason = "Error"
		step.failed(fmt.Sprintf("Error: exit code %d", exit.Code), "sees %s exit with code %d", w.title(c), exit.Code)
	default:
		if exit.Code != 0 {
			ended.Reason = "Error"
		}
		step.done("sees %s exit with code %d", w.title(c), exit.Code)
	}
	c.run = nil
	w.record(c, ended, r.failure)
	if w.killAt.IsZero() && !w.over() {
		w.discard(r.Container)
		// The restart may follow at once, and must not hide that the pod was not ready.
		w.report()
	}
}

// record notes the end of a run. waiting, if set, shows until the next one.
func (w *Worker) record(c *container, ended *v1.ContainerStateTerminated, waiting *v1.ContainerStateWaiting) {
	c.ended, c.endedBefore = ended, c.ended
	if !c.done(&w.pod.Spec) {
		c.waiting = waiting
	}
	rule, found := podutil.FindMatchingContainerRestartRule(*c.spec, ended.ExitCode)
	if found && rule.Action == v1.ContainerRestartRuleActionRestartAllContainers && w.killAt.IsZero() && !w.restartingAll {
		w.restartAll(c)
	}
}

// restartAll kills the other containers at once, so that the pod can begin again
// with its init containers, in the same sandbox.
func (w *Worker) restartAll(cause *container) {
	w.restartingAll, w.initialized = true, false
	w.event(cause, v1.EventTypeNormal, reasonRestartingAll, fmt.Sprintf("Container %s exited with a rule that restarts all containers", cause.spec.Name))
	for _, c := range w.containers {
		if c.role == roleEphemeral {
			continue
		}
		if c.again = true; c.run != nil {
			w.killWithin(c.run, 0)
		}
	}
}

func (w *Worker) terminationMessage(c *container, exit runtime.Exit) string {
	message := exit.Message
	if message == "" && (exit.Code != 0 || exit.OOMKilled) && c.spec.TerminationMessagePolicy == v1.TerminationMessageFallbackToLogsOnError {
		var tail strings.Builder
		// A log that cannot be read leaves no message.
		_ = c.run.log.Copy(context.Background(), &tail, podlog.Query{Tail: new(int64(logTailLines))})
		message = tail.String()[max(tail.Len()-logTailBytes, 0):]
	}
	// The API would replace invalid bytes, and the status would never match again.
	return strings.ToValidUTF8(message[:min(len(message), podMessageLimit/len(w.containers))], "\uFFFD")
}
