package pod

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"syscall"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/kubelet/events"
	upstream "k8s.io/kubernetes/pkg/probe"

	"controlplane.example/playground/backend/node/probe"
	"controlplane.example/playground/backend/runtime"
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
	c.run.ready = !w.beginProbe(c.run.alive, c, probe.Readiness)
	w.beginProbe(c.run.guarding, c, probe.Liveness)
}

// beginProbe reports whether c has such a probe, which then runs until ctx ends.
func (w *Worker) beginProbe(ctx context.Context, c *container, kind probe.Kind) bool {
	spec := probe.Of(c.spec, kind)
	if spec == nil {
		return false
	}
	prober := probe.Prober{Target: w.target(c), Kind: kind, Spec: spec, StartedAt: c.run.startedAt, Halt: &w.cfg.Node.Halt}
	w.helpers.Go(func() {
		prober.Run(ctx, func(result probe.Result) {
			// ctx ends before the worker hears of an exit, so c.run is still this run.
			w.post(ctx, func() { w.probed(c, prober, result) })
		})
	})
	return true
}

func (w *Worker) probed(c *container, prober probe.Prober, result probe.Result) {
	kind, passed := prober.Kind, result.Passed()
	message := fmt.Sprintf("%s probe failed: %s", kind, result.Output)
	switch result.Outcome {
	case upstream.Failure:
		w.event(c, v1.EventTypeWarning, events.ContainerUnhealthy, message)
	case upstream.Unknown:
		w.event(c, v1.EventTypeWarning, events.ContainerUnhealthy, fmt.Sprintf("%s probe errored and resulted in unknown state: %s", kind, result.Output))
	case upstream.Warning:
		w.event(c, v1.EventTypeWarning, events.ContainerProbeWarning, fmt.Sprintf("%s probe warning: %s", kind, result.Output))
	}
	if !result.Decisive {
		return
	}
	name := strings.ToLower(string(kind))
	step := w.step(wire.StepProbe, c, result.Began)
	switch {
	case !passed:
		step.failed(message, "finds that %s fails its %s probe", w.title(c), name)
	case kind != probe.Liveness: // a container counts as live from the start
		step.done("finds that %s passes its %s probe", w.title(c), name)
	}
	switch {
	case kind == probe.Readiness:
		c.run.ready = passed
	case kind == probe.Startup && passed:
		w.markStarted(c)
	case !passed:
		grace := w.gracePeriod()
		if own := prober.Spec.TerminationGracePeriodSeconds; own != nil {
			grace = graceOf(*own)
		}
		message := fmt.Sprintf("Container %s failed %s probe", c.spec.Name, name)
		if c.restartsOnFailure(&w.pod.Spec) {
			message += ", will be restarted"
		}
		w.stopToRestart(c, grace, message, "it failed its "+name+" probe")
	}
}

// target may be used from any goroutine.
func (w *Worker) target(c *container) probe.Target {
	node, sandbox, podIP, hostNetwork := w.cfg.Node, w.sandbox, w.ip, w.pod.Spec.HostNetwork || w.cfg.OnHost
	dial := func(ctx context.Context, host string, port int) (conn net.Conn, err error) {
		addr, err := netip.ParseAddr(strings.Replace(host, "localhost", "127.0.0.1", 1))
		to := netip.AddrPortFrom(addr, uint16(port)) //nolint:gosec // a probe's port is validated
		switch {
		case hostNetwork || addr == podIP:
			conn, err = sandbox.Dial(ctx, runtime.TCP, node.Address, port)
		case err != nil:
			// A node does not use the cluster's DNS, and has no other.
			return nil, fmt.Errorf("dial tcp: lookup %s: no such host", host)
		case addr.IsLoopback():
			// This is the node's loopback, not the pod's.
			err = syscall.ECONNREFUSED
		case node.Dial == nil:
			err = syscall.ENETUNREACH
		default:
			conn, err = node.Dial(ctx, to)
		}
		if errno := syscall.Errno(0); errors.As(err, &errno) {
			err = &net.OpError{Op: "dial", Net: "tcp", Addr: net.TCPAddrFromAddrPort(to), Err: os.NewSyscallError("connect", errno)}
		}
		return conn, err
	}
	return probe.Target{Container: c.spec, PodIP: podIP, Dial: dial, Exec: c.run.Exec}
}
