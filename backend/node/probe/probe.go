// Package probe runs the probes and lifecycle hooks of a container.
//
//	probe.go   when a probe runs, and what its attempts add up to
//	target.go  one attempt, or one hook
//
// Every connection goes through the caller's [Dialer]. Nothing is resolved or
// dialled on the host, whatever a probe or a redirect names.
package probe

import (
	"context"
	"time"

	"controlplane.example/playground/backend/gate"

	v1 "k8s.io/api/core/v1"
	upstream "k8s.io/kubernetes/pkg/probe"
)

// Kind is the purpose of a probe, spelled as in the kubelet's events.
type Kind string

// The kinds of probe.
const (
	Startup   Kind = "Startup"
	Readiness Kind = "Readiness"
	Liveness  Kind = "Liveness"
)

// The kubelet notices a new container only at its next relist, so a server has
// about a second to open its port. Until then we try often and count no failure.
const (
	settleTime  = time.Second
	settlePause = 10 * time.Millisecond
)

// Prober is one probe of one run of a container.
type Prober struct {
	Target
	Kind      Kind
	Spec      *v1.Probe
	StartedAt time.Time
	// Halt, if set, holds up the next attempt.
	Halt *gate.Gate
}

// Result is one attempt.
type Result struct {
	Began time.Time
	// Outcome is Unknown if the probe could not be run, which counts neither way.
	Outcome upstream.Result
	Output  string
	// Decisive is true when the attempt completes a threshold and so changes
	// the verdict, or gives the first one.
	Decisive bool
}

// Passed is true also of a warning.
func (r Result) Passed() bool { return r.Outcome == upstream.Success || r.Outcome == upstream.Warning }

// Of returns the container's probe of that kind, or nil.
func Of(c *v1.Container, kind Kind) *v1.Probe {
	switch kind {
	case Startup:
		return c.StartupProbe
	case Readiness:
		return c.ReadinessProbe
	default:
		return c.LivenessProbe
	}
}

// Run reports each attempt that is decisive or no plain success. It returns when
// ctx ends, after a startup probe's verdict, or when a liveness probe has failed.
func (p Prober) Run(ctx context.Context, report func(Result)) {
	period := seconds(max(p.Spec.PeriodSeconds, 1))
	delay := seconds(p.Spec.InitialDelaySeconds)
	if p.Kind == Liveness && delay == 0 {
		// The kubelet hurries only the probes that a pod is waiting for.
		delay = period
	}
	timer := time.NewTimer(time.Until(p.StartedAt.Add(delay)))
	defer timer.Stop()
	var tally tally
	for pause := settlePause; ; {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		}
		if p.Halt != nil && gate.Wait(ctx, p.Halt) != nil {
			return
		}
		timer.Reset(period)
		result := Result{Began: time.Now()}
		result.Outcome, result.Output = p.attempt(ctx, p.Spec)
		if ctx.Err() != nil {
			return
		}
		if left := p.StartedAt.Add(settleTime).Sub(result.Began); left > 0 && !result.Passed() {
			timer.Reset(min(pause, left))
			pause *= 2
			continue
		}
		result.Decisive = result.Outcome != upstream.Unknown && tally.add(result.Passed(), p.Spec)
		if result.Decisive || result.Outcome != upstream.Success {
			report(result)
		}
		if result.Decisive && (p.Kind == Startup || p.Kind == Liveness && !result.Passed()) {
			return
		}
	}
}

// tally applies a probe's thresholds to its attempts.
type tally struct {
	last    bool
	streak  int32
	decided bool
	verdict bool
}

// add reports whether this attempt gives a new verdict.
func (t *tally) add(passed bool, spec *v1.Probe) bool {
	if passed != t.last {
		t.last, t.streak = passed, 0
	}
	t.streak++
	threshold := spec.FailureThreshold
	if passed {
		threshold = spec.SuccessThreshold
	}
	if t.streak < threshold || t.decided && t.verdict == passed {
		return false
	}
	t.decided, t.verdict = true, passed
	return true
}

func seconds(n int32) time.Duration { return time.Duration(n) * time.Second }
