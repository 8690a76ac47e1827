package app

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

const (
	maxRate     = 1000
	maxInFlight = 64
)

func load(a *app, flags *flag.FlagSet) func() error {
	target := flags.String("url", "", "URL to call, which may also be given without this flag")
	rate := flags.Float64("rate", 10, "requests a second")
	duration := flags.Duration("duration", 0, "stop after this long (default never)")
	timeout := flags.Duration("timeout", 2*time.Second, "give up on a request after this long")
	return func() error {
		if *target == "" && len(a.operands) == 1 {
			*target = a.operands[0]
		} else if *target == "" || len(a.operands) > 0 {
			return errors.New("name one URL, as in: demo load http://web/work")
		}
		if !strings.Contains(*target, "://") {
			*target = "http://" + *target
		}
		if _, err := url.Parse(*target); err != nil {
			return err
		}
		if !(*rate >= 0.001 && *rate <= maxRate) {
			return fmt.Errorf("the rate must be between 0.001 and %d", maxRate)
		}
		// A Service balances connections, so each request gets its own.
		client := &http.Client{Timeout: *timeout, Transport: &http.Transport{DialContext: a.Dial, DisableKeepAlives: true}}
		a.logf("calling %s %g times a second", *target, *rate)
		a.generate(time.Duration(float64(time.Second) / *rate), *duration, func(ctx context.Context) error {
			return get(ctx, client, *target)
		})
		return nil
	}
}

func (a *app) generate(interval, duration time.Duration, call func(context.Context) error) {
	var (
		calls   sync.WaitGroup
		results tally
		end     <-chan time.Time
	)
	if duration > 0 {
		end = time.After(duration)
	}
	defer func() {
		calls.Wait()
		a.logf("%s", results.flush())
	}()
	next, report := time.NewTicker(interval), time.NewTicker(5*time.Second)
	defer next.Stop()
	defer report.Stop()
	inFlight := make(chan struct{}, maxInFlight)
	for {
		select {
		case <-next.C:
			if len(inFlight) == maxInFlight {
				results.add(errors.New("too many requests are waiting for an answer"))
				continue
			}
			inFlight <- struct{}{}
			calls.Go(func() {
				results.add(call(a.ctx))
				<-inFlight
			})
		case <-report.C:
			a.logf("%s", results.flush())
		case <-end:
			return
		case <-a.Terminated():
			return
		case <-a.ctx.Done():
			return
		}
	}
}

func get(ctx context.Context, client *http.Client, target string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusBadRequest {
		return errors.New(response.Status)
	}
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

// tally counts results since the last report.
type tally struct {
	mu         sync.Mutex
	ok, failed int
	last       error
}

func (t *tally) add(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err == nil {
		t.ok++
	} else {
		t.failed, t.last = t.failed+1, err
	}
}

func (t *tally) flush() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	line := fmt.Sprintf("%d ok, %d failed", t.ok, t.failed)
	if t.last != nil {
		line += ": " + t.last.Error()
	}
	t.ok, t.failed, t.last = 0, 0, nil
	return line
}
