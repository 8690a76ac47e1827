package apiserver

import (
	"context"
	"iter"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/storage"

	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/trace"
)

// watchBuffer lets the HTTP handler see that more is coming, and flush less.
const watchBuffer = 10

// mostHeld bounds a delayed watch. Beyond it the API server drops the watcher, as it
// does any that is too slow.
const mostHeld = 4096

// Watch reports each commit that a watcher is handed, after the watcher's own
// selectors have been applied.
func (s *tappedStorage) Watch(ctx context.Context, key string, options storage.ListOptions) (watch.Interface, error) {
	// A watch that opens with the current state replays old revisions, which
	// are no news. One that resumes from a revision gets only real commits.
	var old int64
	if initial := options.SendInitialEvents; initial != nil && *initial || options.ResourceVersion == "" || options.ResourceVersion == "0" {
		old = s.taps.revision.Load()
	}
	inner, err := s.Interface.Watch(ctx, key, options)
	user, known := request.UserFrom(ctx)
	if err != nil || !known {
		return inner, err
	}
	events := make(chan watch.Event, watchBuffer)
	outer := watch.NewProxyWatcher(events)
	_, component := trace.ActorOf(user.GetName())
	go func() {
		defer close(events)
		defer inner.Stop()
		for event := range delayed(inner.ResultChan(), outer.StopChan(), &s.taps.line.Orders, component) {
			// Read before the handler owns the object.
			delivery := tap.Delivery{Time: time.Now(), User: user.GetName()}
			if event.Type != watch.Bookmark && event.Type != watch.Error {
				delivery.Revision = s.revisionOf(event.Object)
			}
			select {
			case <-outer.StopChan():
				return
			case events <- event:
			}
			if delivery.Revision > old {
				s.taps.send(tap.Record{Delivery: &delivery})
			}
		}
	}()
	return outer, nil
}

// delayed yields a watch's events in order, each as late as the orders say for its
// watcher, until the watch ends or stop closes.
func delayed(in <-chan watch.Event, stop <-chan struct{}, orders *latest.Value[tap.Orders], component string) iter.Seq[watch.Event] {
	type held struct {
		watch.Event
		since time.Time
	}
	return func(yield func(watch.Event) bool) {
		var queue []held
		for in != nil || len(queue) > 0 {
			var due <-chan time.Time
			var changed <-chan struct{}
			if len(queue) > 0 {
				var now tap.Orders
				now, changed = orders.Get()
				left := now.Faults.WatchDelay[component] - time.Since(queue[0].since)
				if left <= 0 {
					event := queue[0].Event
					if queue = slices.Delete(queue, 0, 1); !yield(event) {
						return
					}
					continue
				}
				due = time.After(left)
			}
			more := in
			if len(queue) >= mostHeld {
				more = nil
			}
			select {
			case <-stop:
				return
			case <-due:
			case <-changed:
			case event, open := <-more:
				if open {
					queue = append(queue, held{event, time.Now()})
				} else {
					in = nil
				}
			}
		}
	}
}
