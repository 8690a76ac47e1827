package pod

import (
	"context"
	"controlplane.example/playground/backend/runtime"
	"fmt"
	"net"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/kubelet/events"

	"controlplane.example/playground/backend/node/probe"
	"controlplane.example/playground/backend/wire"
)

// beginProbes follows a start. The other probes wait for the startup probe.
func (w *Worker) beginProbes(c *container) {
	if !w.beginProbe(c.run.guarding, c, probe.Startup) {
		w.markStarted(c)
	}
}

func (w *Worker) markStarted(c *container) {
	c.run.started = true
	c.run.ready = !w.beginProbe(c.run.probing, c, probe.Readiness)
	w.beginProbe(c.run.guarding, c, probe.Liveness)
}

// beginProbe reports whether c has such a probe, which then runs until ctx ends.
func (w *Worker) beginProbe(ctx context.Context, c *container, kind probe.Kind) bool {
	spec := probe.Of(c.spec, kind)
	if !probe.Supported(spec) {
		return false
	}
	sandbox := w.sandbox
	prober := probe.Prober{
		Kind: kind, Spec: spec, Container: c.spec, StartedAt: c.run.startedAt, PodIP: w.ip,
		Dial: func(ctx context.Context, port int) (net.Conn, error) {
			return sandbox.Dial(ctx, runtime.TCP, w.hostIP, port)
		},
	}
	w.helpers.Go(func() {
		prober.Run(ctx, func(result probe.Result) {
			w.post(func() {
				// ctx ends before the worker hears of an exit, so c.run is still this run.
				if ctx.Err() == nil {
					w.probed(c, kind, result)
				}
			})
		})
	})
	return true
}

func (w *Worker) probed(c *container, kind probe.Kind, result probe.Result) {
	message := fmt.Sprintf("%s probe failed: %s", kind, result.Output)
	if !result.Passed {
		w.event(c, v1.EventTypeWarning, events.ContainerUnhealthy, message)
	}
	if !result.Decisive {
		return
	}
	name := strings.ToLower(string(kind))
	step := w.step(wire.StepProbe, c, result.Began)
	switch {
	case !result.Passed:
		step.failed(message, "finds that %s fails its %s probe", w.title(c), name)
	case kind != probe.Liveness: // a container counts as live from the start
		step.done("finds that %s passes its %s probe", w.title(c), name)
	}
	switch {
	case kind == probe.Readiness:
		c.run.ready = result.Passed
	case kind == probe.Startup && result.Passed:
		w.markStarted(c)
	case !result.Passed:
		grace := w.gracePeriod()
		if own := probe.Of(c.spec, kind).TerminationGracePeriodSeconds; own != nil {
			grace = graceOf(*own)
		}
		message := fmt.Sprintf("Container %s failed %s probe", c.spec.Name, name)
		if w.pod.Spec.RestartPolicy != v1.RestartPolicyNever || c.role == roleSidecar {
			message += ", will be restarted"
			// A container that exits cleanly when told to has still failed.
			c.again = w.pod.Spec.RestartPolicy == v1.RestartPolicyOnFailure && c.spec.RestartPolicy == nil
		}
		w.stop(c, grace, message, "it failed its "+name+" probe")
	}
}
