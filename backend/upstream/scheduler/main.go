// Package scheduler runs upstream's kube-scheduler and reports what it makes of
// each node in each scheduling attempt, and which pods wait in its queues.
package scheduler

import (
	"context"

	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/cmd/kube-scheduler/app"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/upstream/daemon"
	"controlplane.example/playground/backend/wire"
)

// Main runs the scheduler and returns its exit code.
func Main(args []string, line *tap.Line) int {
	opts := options.NewOptions()
	return daemon.Daemon{
		Name:    wire.ComponentScheduler,
		Flags:   opts.Flags,
		Logs:    opts.Logs,
		Globals: opts.ComponentGlobalsRegistry,
		Run: func(ctx context.Context) (err error) {
			if opts.InformerName, err = cache.NewInformerName(wire.ComponentScheduler); err != nil {
				return err
			}
			config, scheduler, err := app.Setup(ctx, opts)
			if err != nil {
				return err
			}
			daemon.NameLock(config.LeaderElection)
			tapAttempts(scheduler, line.Send)
			scheduler.SchedulingQueue = tappedQueue{scheduler.SchedulingQueue, line.Send}
			return app.Run(ctx, config, scheduler)
		},
	}.Main(args)
}
