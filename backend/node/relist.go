package node

import (
	"context"
	"fmt"
	"slices"
	"time"

	"controlplane.example/playground/backend/gate"
	"controlplane.example/playground/backend/node/pod"
)

const (
	relistPeriod = time.Second
	// runtimePatience is how long the runtime may fail before the node is NotReady.
	// The kubelet waits 30 s.
	runtimePatience = 3 * time.Second
	// PLEGThreshold is how long a relist may hang before the node is NotReady. The
	// kubelet waits 3 minutes.
	PLEGThreshold = 20 * time.Second
)

// relisting is how long the last relist took, and when the one under way began.
type relisting struct {
	took  time.Duration
	began time.Time
}

// RelistTime is how long the last relist took, or the one under way if that is longer.
func (a *Agent) RelistTime() time.Duration {
	r, _ := a.relisting.Get()
	if r.began.IsZero() {
		return r.took
	}
	return max(r.took, time.Since(r.began))
}

// runRelist is the kubelet's PLEG. Exits come from the runtime at once, so it is
// left to notice lost sandboxes, and a runtime that is down or hangs.
func (a *Agent) runRelist(ctx context.Context) {
	ticker := time.NewTicker(relistPeriod)
	defer ticker.Stop()
	for lastGood := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if a.shared.Halt.IsShut() {
			lastGood = time.Now()
			continue
		}
		err := a.watchRelist(ctx, lastGood)
		if gate.Wait(ctx, &a.shared.Halt) != nil || ctx.Err() != nil {
			return
		}
		switch wasDown := a.shared.RuntimeDown.Swap(err != nil); {
		case err == nil:
			lastGood = time.Now()
			a.setHealth(func(h *health) { h.runtimeProblem, h.plegProblem = "", "" })
			if wasDown {
				a.retryPods()
			}
		case wasDown && time.Since(lastGood) >= runtimePatience && a.currentHealth().runtimeProblem == "":
			a.setHealth(func(h *health) { h.runtimeProblem = "container runtime is down: " + err.Error() })
		}
	}
}

func (a *Agent) retryPods() {
	for _, m := range a.managed() {
		m.worker.Retry()
	}
}

// watchRelist times one relist, and reports the PLEG unhealthy if it hangs.
func (a *Agent) watchRelist(ctx context.Context, lastGood time.Time) error {
	began, result := time.Now(), make(chan error, 1)
	a.relisting.Update(func(r *relisting) { r.began = began })
	defer func() { a.relisting.Set(relisting{took: time.Since(began)}) }()
	go func() { result <- a.relist(ctx) }()
	select {
	case err := <-result:
		return err
	case <-time.After(PLEGThreshold):
	}
	if gate.Wait(ctx, &a.shared.Halt) == nil && len(result) == 0 {
		a.setHealth(func(h *health) {
			h.plegProblem = fmt.Sprintf("PLEG is not healthy: pleg was last seen active %v ago; threshold is %v (3m0s in production)", time.Since(lastGood), PLEGThreshold)
		})
	}
	return <-result
}

func (a *Agent) relist(ctx context.Context) error {
	// Only a sandbox that was there before the list was made can be missing from it.
	expected := map[*pod.Worker]string{}
	for _, m := range a.managed() {
		if sandbox := m.worker.Sandbox(); sandbox != nil && !m.onHost {
			expected[m.worker] = sandbox.ID()
		}
	}
	alive, err := a.cfg.Runtime.Relist(ctx)
	if err != nil {
		return err
	}
	for worker, id := range expected {
		if !slices.Contains(alive, id) {
			worker.SandboxGone(id)
		}
	}
	return nil
}
