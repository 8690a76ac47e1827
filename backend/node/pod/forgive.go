package pod

import "context"

// ForgetCrashes ends the back-off of the pod's containers. It waits for the worker
// to take the message, or for ctx.
func (w *Worker) ForgetCrashes(ctx context.Context) {
	select {
	case w.inbox <- func() {
		for _, c := range w.containers {
			c.crashes, c.attempt = backOff{}, retry{}
		}
	}:
	case <-ctx.Done():
	}
}
