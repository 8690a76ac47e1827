// Package pace tunes Go's runtime for every process of this binary: for speed while it
// starts, and afterwards, on a crowded machine, for few wake-ups.
//
// It imports only the standard library and x/sys, so that it is initialised before the
// Kubernetes packages, whose own initialisation is most of a short command's work.
package pace

import (
	"os"
	"runtime"
	"runtime/debug"
	"time"
)

// A start is mostly allocation, and a fifth of its processor time would go to collecting
// a heap that is still growing.
const (
	startUp        = 5 * time.Second
	startGCPercent = 400
)

// crowdedVariable is set in the processes of a sandbox that is one of many.
const crowdedVariable = "PLAYGROUND_CROWDED"

func init() {
	usual := debug.SetGCPercent(startGCPercent)
	time.AfterFunc(startUp, func() {
		debug.SetGCPercent(usual)
		debug.FreeOSMemory()
		if IsCrowded() {
			// With a second processor, each message would wake a thread that finds nothing to do.
			runtime.GOMAXPROCS(1)
		}
	})
}

// IsCrowded reports whether this process shares its machine with many sandboxes.
func IsCrowded() bool { return os.Getenv(crowdedVariable) != "" }

// Crowd makes it so. It must be called during start-up.
func Crowd() error { return os.Setenv(crowdedVariable, "1") }

// Fork calls start, which must start a process of this binary with more in its environment.
// That process is then as crowded as this one.
func Fork(start func(more ...string)) {
	if IsCrowded() {
		withLaxTimers(func() { start(crowdedVariable + "=1") })
	} else {
		start()
	}
}
