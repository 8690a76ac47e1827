// Package reconcile runs a controller that looks at the whole of its caches each time.
package reconcile

import (
	"context"
	"time"

	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

const firstRetry, lastRetry = 100 * time.Millisecond, 10 * time.Second

// Run starts the factory and, once its caches are full, calls pass. It calls it
// again after any change in the triggers and, with back-off, after an error, until
// ctx ends. Changes that come during a pass cost one more.
func Run(ctx context.Context, factory informers.SharedInformerFactory, pass func(context.Context) error, triggers ...cache.SharedIndexInformer) {
	var all struct{}
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[struct{}](firstRetry, lastRetry))
	context.AfterFunc(ctx, queue.ShutDown)
	changed := func(any) { queue.Add(all) }
	for _, trigger := range triggers {
		// It fails only for an informer that has stopped.
		_, _ = trigger.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: changed, UpdateFunc: func(_, now any) { changed(now) }, DeleteFunc: changed})
	}
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	for queue.Add(all); ; queue.Done(all) {
		if _, stopped := queue.Get(); stopped || ctx.Err() != nil {
			return
		}
		if err := pass(ctx); err != nil {
			klog.ErrorS(err, "Will try again")
			queue.AddRateLimited(all)
		} else {
			queue.Forget(all)
		}
	}
}
