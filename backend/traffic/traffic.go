// Package traffic is the built-in user: it calls one Service without pause, through
// the pod network, and reports what it gets.
package traffic

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

const (
	// perReport requests, one each interval, make one event in the trace.
	interval, perReport = 100 * time.Millisecond, 10
	timeout             = time.Second
)

// Client is safe for concurrent use. The zero value of its other fields is idle.
type Client struct {
	// Dial connects into the pod network.
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	Observe func(tap.Action)

	mu      sync.Mutex
	current *run
	// ever counts across runs.
	ever wire.Traffic
	// unbroken counts the latest requests that have all succeeded, or all failed.
	unbroken wire.Traffic
}

type run struct {
	stop   context.CancelFunc
	totals wire.Traffic
	// pending is what the next event will hold, and lastError its message.
	pending   wire.Traffic
	since     time.Time
	lastError string
	// reported is the outcome of the last event.
	reported wire.Outcome
}

// Start calls the target until ctx ends, in place of any earlier one. It goes by
// name, so it finds a Service that is deleted and made again.
func (c *Client) Start(ctx context.Context, target wire.Target) {
	ctx, stop := context.WithCancel(ctx)
	r := &run{stop: stop, totals: wire.Traffic{Target: target}, pending: wire.Traffic{Target: target}, since: time.Now()}
	c.replace(r)
	address := fmt.Sprintf("http://%s.%s.svc.cluster.local:%d%s", target.Service, target.Namespace, target.Port, target.Path)
	// A connection for each request, as from many users.
	transport := &http.Transport{DialContext: c.Dial, DisableKeepAlives: true}
	go func() {
		for ticks := time.Tick(interval); ctx.Err() == nil; <-ticks {
			go func() {
				if err := Get(ctx, transport, address); ctx.Err() == nil {
					c.count(r, err)
				}
			}()
		}
	}()
}

// Stop ends the traffic, if there is any.
func (c *Client) Stop() { c.replace(nil) }

func (c *Client) replace(r *run) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current != nil {
		c.current.stop()
	}
	c.current, c.unbroken = r, wire.Traffic{}
}

// Totals returns the counts since Start, or nil when idle.
func (c *Client) Totals() *wire.Traffic {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.current == nil {
		return nil
	}
	return new(c.current.totals)
}

// Ever returns the counts of all runs together, and whether one is under way.
func (c *Client) Ever() (counts wire.Traffic, running bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ever, c.current != nil
}

// Unbroken counts the latest requests that have all succeeded, or all failed.
func (c *Client) Unbroken() wire.Traffic {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.unbroken
}

// Get makes one request as a user would, and says why it has failed.
func Get(ctx context.Context, transport http.RoundTripper, address string) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", "playground-traffic")
	response, err := transport.RoundTrip(request)
	if err == nil {
		defer response.Body.Close()
		_, err = io.Copy(io.Discard, response.Body)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("no answer within %s", timeout)
	case err == nil && response.StatusCode >= http.StatusBadRequest:
		return fmt.Errorf("the answer was HTTP %d", response.StatusCode)
	}
	return err
}

func (c *Client) count(r *run, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if (err == nil) != (c.unbroken.Succeeded > 0) {
		c.unbroken = wire.Traffic{}
	}
	for _, counts := range []*wire.Traffic{&r.totals, &r.pending, &c.ever, &c.unbroken} {
		if err == nil {
			counts.Succeeded++
		} else {
			counts.Failed++
			r.lastError = err.Error()
		}
	}
	if r.pending.Succeeded+r.pending.Failed < perReport {
		return
	}
	target := r.pending.Target
	e := wire.Event{
		Time: time.Now(), Micros: time.Since(r.since).Microseconds(), Stage: wire.StageProxy, Outcome: wire.OutcomeOK,
		Actor: "user-traffic", Component: wire.ComponentClient, Traffic: new(r.pending), Message: r.lastError,
		Object:  &wire.ObjectRef{Kind: "Service", Namespace: target.Namespace, Name: target.Service},
		Summary: fmt.Sprintf("All of the last %d user requests to Service %s succeed.", perReport, target.Service),
	}
	if failed := r.pending.Failed; failed > 0 {
		e.Outcome, e.Summary = wire.OutcomeFailed, fmt.Sprintf("%d of the last %d user requests to Service %s fail.", failed, perReport, target.Service)
	}
	// Only a turn for the better or the worse is news.
	e.Background = e.Outcome == r.reported
	c.Observe(tap.Action{Event: e})
	r.pending, r.since, r.lastError, r.reported = wire.Traffic{Target: target}, e.Time, "", e.Outcome
}
