package pod

import (
	"fmt"
	"time"
)

// The back-off for restarts and for pulls is the kubelet's, made faster by
// backOffSpeedUp so that a class does not wait for it.
const (
	backOffSpeedUp = 5
	backOffFirst   = 10 * time.Second / backOffSpeedUp
	backOffLimit   = 5 * time.Minute / backOffSpeedUp
	// backOffMemory is how long a container must last for its crashes to be forgotten.
	backOffMemory = 2 * backOffLimit
	// linger is how long an exit or a failed pull shows before the back-off
	// does. In the kubelet it is the wait for the pod's next sync.
	linger = time.Second
)

// besideProduction words a back-off for the trace.
func besideProduction(delay time.Duration) string {
	return fmt.Sprintf("%s (%s in production)", delay, delay*backOffSpeedUp)
}

// backOff is the growing wait between the tries of something that keeps failing.
type backOff struct {
	delay   time.Duration
	lastTry time.Time
}

// wait returns how long to hold off after a failure at the given time.
func (b backOff) wait(failed time.Time) time.Duration {
	if failed.Sub(b.lastTry) > backOffMemory {
		return 0
	}
	return b.delay
}

// tried returns the back-off once a try at now has followed that failure.
func (b backOff) tried(failed, now time.Time) backOff {
	return backOff{delay: min(max(2*b.wait(failed), backOffFirst), backOffLimit), lastTry: now}
}

// The pace for a step that waits for something else, such as a missing
// ConfigMap. The limit is below the kubelet's, so that a fix shows soon.
const (
	retryFirst = 500 * time.Millisecond
	retryLimit = 8 * time.Second
)

// retry paces a step that failed. Its zero value allows a try at once.
type retry struct {
	at    time.Time
	delay time.Duration
	cause string
}

// failed schedules the next try, and reports whether the cause is a new one.
func (r *retry) failed(cause string, now time.Time) bool {
	fresh := cause != r.cause
	r.delay = min(max(2*r.delay, retryFirst), retryLimit)
	r.at, r.cause = now.Add(r.delay), cause
	return fresh
}
