package node

import (
	"context"
	"slices"
	"time"

	"controlplane.example/playground/backend/node/pod"
)

const (
	relistPeriod = time.Second
	// runtimePatience is how long the runtime may fail before the node is NotReady.
	// The kubelet waits 30 s.
	runtimePatience = 3 * time.Second
)

// runRelist is the kubelet's PLEG. Exits come from the runtime at once, so it is
// left to notice lost sandboxes, and a runtime that is down.
func (a *Agent) runRelist(ctx context.Context) {
	ticker := time.NewTicker(relistPeriod)
	defer ticker.Stop()
	for lastGood := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		err := a.relist(ctx)
		if ctx.Err() != nil {
			return
		}
		switch wasDown := a.shared.RuntimeDown.Swap(err != nil); {
		case err == nil && wasDown:
			a.setHealth(func(h *health) { h.runtimeProblem = "" })
			for _, m := range a.managed() {
				m.worker.Retry()
			}
			fallthrough
		case err == nil:
			lastGood = time.Now()
		case wasDown && time.Since(lastGood) >= runtimePatience && a.currentHealth().runtimeProblem == "":
			a.setHealth(func(h *health) { h.runtimeProblem = "container runtime is down: " + err.Error() })
		}
	}
}

func (a *Agent) relist(ctx context.Context) error {
	// Only a sandbox that was there before the list was made can be missing from it.
	expected := map[*pod.Worker]string{}
	for _, m := range a.managed() {
		if sandbox := m.worker.Sandbox(); sandbox != nil && !m.onHost {
			expected[m.worker] = sandbox.ID()
		}
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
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
