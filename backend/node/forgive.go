package node

import "context"

// ForgetCrashes ends the back-off of one of the control plane's static pods.
func (a *Agent) ForgetCrashes(ctx context.Context, podName string) {
	for _, m := range a.managed() {
		if m.onHost && m.worker.Pod().Name == podName {
			m.worker.ForgetCrashes(ctx)
		}
	}
}
