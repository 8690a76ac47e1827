package manifest

import (
	"context"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// settle lets an editor finish a save, which can pass through an empty or
	// a missing file.
	settle = 100 * time.Millisecond
	// rereadWatched is the kubelet's --file-check-frequency. It catches what
	// notifications miss, such as a change behind a symbolic link.
	rereadWatched = 20 * time.Second
	// rereadUnwatched applies while the directory is missing or the host has no
	// watches left.
	rereadUnwatched = time.Second
)

// Watch calls update with the result of [Read], at once and whenever it may
// have changed, until ctx ends.
func Watch(ctx context.Context, dir, node string, update func([]File, error)) {
	var changes <-chan fsnotify.Event
	var overflows <-chan error
	watcher, err := fsnotify.NewWatcher()
	if err == nil {
		defer func() { _ = watcher.Close() }()
		changes, overflows = watcher.Events, watcher.Errors
	}
	timer := time.NewTimer(0)
	defer timer.Stop()
	settling := true
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
			next := rereadUnwatched
			if changes != nil && watcher.Add(dir) == nil {
				next = rereadWatched
			}
			update(Read(dir, node))
			settling = false
			timer.Reset(next)
			continue
		case <-changes:
		case <-overflows:
		}
		if !settling {
			settling = true
			timer.Reset(settle)
		}
	}
}
