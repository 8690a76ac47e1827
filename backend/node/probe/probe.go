// Package probe runs the startup, readiness and liveness probes of a container.
//
// Every connection goes through the caller's [Dialer] to a port of the pod.
// Nothing is resolved or dialled on the host, whatever a probe or a redirect names.
package probe

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"time"

	v1 "k8s.io/api/core/v1"
	upstream "k8s.io/kubernetes/pkg/probe"
	httpprobe "k8s.io/kubernetes/pkg/probe/http"
)

// Kind is the purpose of a probe, spelled as in the kubelet's events.
type Kind string

// The kinds of probe.
const (
	Startup   Kind = "Startup"
	Readiness Kind = "Readiness"
	Liveness  Kind = "Liveness"
)

// Dialer connects to a TCP port of the pod.
type Dialer func(ctx context.Context, port int) (net.Conn, error)

// Prober is one probe of one run of a container.
type Prober struct {
	Kind      Kind
	Spec      *v1.Probe
	Container *v1.Container
	StartedAt time.Time
	PodIP     netip.Addr
	Dial      Dialer
}

// Result is one attempt.
type Result struct {
	Began  time.Time
	Passed bool
	// Output says why the attempt failed.
	Output string
	// Decisive is true when the attempt completes a threshold and so changes
	// the verdict, or gives the first one.
	Decisive bool
}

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

// Supported reports whether spec is a probe that a Prober can run.
func Supported(spec *v1.Probe) bool {
	return spec != nil && (spec.HTTPGet != nil || spec.TCPSocket != nil)
}

// Run reports each attempt that fails or is decisive. It returns when ctx
// ends, after a startup probe's verdict, or when a liveness probe has failed.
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
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		}
		timer.Reset(period)
		result := Result{Began: time.Now()}
		result.Passed, result.Output = p.attempt(ctx)
		if ctx.Err() != nil {
			return
		}
		result.Decisive = tally.add(result.Passed, p.Spec)
		if result.Decisive || !result.Passed {
			report(result)
		}
		if result.Decisive && (p.Kind == Startup || p.Kind == Liveness && !result.Passed) {
			return
		}
	}
}

func (p Prober) attempt(ctx context.Context) (passed bool, output string) {
	ctx, cancel := context.WithTimeout(ctx, seconds(max(p.Spec.TimeoutSeconds, 1)))
	defer cancel()
	if p.Spec.HTTPGet != nil {
		return p.get(ctx)
	}
	port, err := upstream.ResolveContainerPort(p.Spec.TCPSocket.Port, p.Container)
	if err != nil {
		return false, err.Error()
	}
	conn, err := p.Dial(ctx, port)
	if err != nil {
		return false, err.Error()
	}
	_ = conn.Close()
	return true, ""
}

func (p Prober) get(ctx context.Context) (passed bool, output string) {
	request, err := httpprobe.NewRequestForHTTPGetAction(p.Spec.HTTPGet, p.Container, p.PodIP.String(), "probe")
	if err != nil {
		return false, err.Error()
	}
	client := &http.Client{
		CheckRedirect: httpprobe.RedirectChecker(false),
		Transport: &http.Transport{
			DisableKeepAlives:  true,
			DisableCompression: true,
			// The kubelet does not verify a pod's certificate either.
			TLSClientConfig:     &tls.Config{InsecureSkipVerify: true}, //nolint:gosec
			TLSHandshakeTimeout: seconds(max(p.Spec.TimeoutSeconds, 1)),
			DialContext: func(_ context.Context, _, address string) (net.Conn, error) {
				_, digits, _ := net.SplitHostPort(address)
				port, err := strconv.Atoi(digits)
				if err != nil {
					return nil, fmt.Errorf("no port in %q", address)
				}
				return p.Dial(ctx, port)
			},
		},
	}
	result, output, err := httpprobe.DoHTTPProbe(request.WithContext(ctx), client)
	switch {
	case err != nil:
		return false, err.Error()
	case result == upstream.Failure:
		return false, output
	}
	return true, ""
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
