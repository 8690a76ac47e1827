package apiserver

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/storage"

	"controlplane.example/playground/backend/tap"
)

// watchBuffer lets the HTTP handler see that more is coming, and flush less.
const watchBuffer = 10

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
	go func() {
		defer close(events)
		defer inner.Stop()
		for {
			select {
			case <-outer.StopChan():
				return
			case event, open := <-inner.ResultChan():
				if !open {
					return
				}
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
		}
	}()
	return outer, nil
}
