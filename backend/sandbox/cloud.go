package sandbox

import (
	"context"
	"io"
	"net/http"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"controlplane.example/playground/backend/addon/cloud"
	"controlplane.example/playground/backend/fault"
	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/wire"
)

// cloudRestart stands in for the start of a new process.
const cloudRestart = time.Second

// cloudController runs the cloud controller. It lives inside the supervisor, so no
// signal can reach it alone: its end is a cancelled context, and a freeze holds
// all that it says and hears.
type cloudController struct {
	*sandbox
	// kill ends the current run. It is nil between two.
	kill latest.Value[context.CancelFunc]
}

func (s *sandbox) startCloud() (*cloudController, error) {
	c := &cloudController{sandbox: s}
	config := s.plane.REST(wire.ComponentCloud)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return freezable{next, c.awaitThaw} })
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	s.running.Go(func() {
		select {
		case <-s.boot.apiUp:
		case <-s.ctx.Done():
		}
		for s.awaitFaults(s.ctx, func(set fault.Set) bool { return !keptDown(set, wire.ComponentCloud) }) == nil {
			c.runOnce(client)
			select {
			case <-time.After(cloudRestart):
			case <-s.ctx.Done():
			}
		}
	})
	return c, nil
}

func (c *cloudController) runOnce(client kubernetes.Interface) {
	ctx, cancel := context.WithCancel(c.ctx)
	defer cancel()
	c.kill.Set(cancel)
	defer c.kill.Set(nil)
	go func() {
		defer cancel()
		_ = c.awaitFaults(ctx, func(set fault.Set) bool { return keptDown(set, wire.ComponentCloud) })
	}()
	if err := cloud.Run(ctx, client, c.fleet.find); err != nil {
		klog.ErrorS(err, "The cloud controller stopped")
	}
}

func (c *cloudController) awaitThaw(ctx context.Context) error {
	return c.awaitFaults(ctx, func(set fault.Set) bool { return !set.Has(faultFreeze, wire.ComponentCloud) })
}

// end reports whether there was a run to end.
func (c *cloudController) end() bool {
	kill, _ := c.kill.Get()
	if kill != nil {
		kill()
	}
	return kill != nil
}

func (c *cloudController) faults() []fault.Definition {
	kind := func(name, summary string) wire.FaultKind {
		return wire.FaultKind{Name: name, Layer: componentLayer, Summary: summary + " It has no process of its own.", Modelled: true}
	}
	target := onlyTarget(wire.ComponentCloud)
	return []fault.Definition{{
		FaultKind: kind(faultStop, "Ends the cloud controller's loops, and keeps them down."),
		Targets:   target, Tell: sentence("is ended, and kept down."), Heal: fault.Nothing,
		Inject: func(context.Context, wire.Fault) error {
			c.end()
			return nil
		},
	}, {
		FaultKind: kind(faultCrash, "Ends the cloud controller's loops, which start afresh a second later."),
		Targets:   target, Tell: sentence("is ended once, and will start afresh."),
		Inject: func(context.Context, wire.Fault) error {
			if !c.end() {
				return errNotRunning
			}
			return nil
		},
	}, {
		FaultKind: kind(faultFreeze, "Holds all that the cloud controller says and hears."),
		Targets:   target, Tell: sentence("is frozen: its connections stay open, and it does nothing."), Inject: fault.Nothing, Heal: fault.Nothing,
	}}
}

// freezable holds requests, and the reading of their answers, until thawed returns.
type freezable struct {
	next   http.RoundTripper
	thawed func(context.Context) error
}

func (f freezable) RoundTrip(r *http.Request) (*http.Response, error) {
	if err := f.thawed(r.Context()); err != nil {
		return nil, err
	}
	response, err := f.next.RoundTrip(r)
	if err == nil {
		response.Body = freezableBody{response.Body, func() error { return f.thawed(r.Context()) }}
	}
	return response, err
}

type freezableBody struct {
	io.ReadCloser
	thawed func() error
}

func (b freezableBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err == nil {
		err = b.thawed()
	}
	return n, err
}
