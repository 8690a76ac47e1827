package sandbox

import (
	"path/filepath"
	"testing"
	"time"

	"controlplane.example/playground/backend/wire"
)

func TestWhichCommitsAreTheLearnersWork(t *testing.T) {
	put := func(by string, revision int64, after time.Duration) wire.Event {
		return wire.Event{Time: time.Now().Add(after), Stage: wire.StageStore, Component: by, Store: &wire.Store{Key: "/registry/configmaps/default/a", Revision: revision}}
	}
	const raw, client, controller, later = wire.ComponentEtcd, wire.ComponentClient, wire.ComponentControllerManager, 2 * burst
	for name, c := range map[string]struct {
		events []wire.Event
		isWork bool
	}{
		"a controller's":                 {[]wire.Event{put(controller, 5, later)}, false},
		"a client's":                     {[]wire.Event{put(client, 5, 0)}, true},
		"one made with etcdctl":          {[]wire.Event{put(raw, 5, later), put(controller, 6, later)}, true},
		"an unclaimed one in a burst":    {[]wire.Event{put(raw, 5, 0)}, false},
		"a controller's, reported late":  {[]wire.Event{put(raw, 5, later), put(controller, 5, later)}, false},
		"two, of which one is claimed":   {[]wire.Event{put(raw, 5, later), put(raw, 6, later), put(controller, 5, later)}, true},
		"a client's before a late claim": {[]wire.Event{put(raw, 5, later), put(client, 6, later), put(controller, 5, later)}, true},
	} {
		w := &work{marker: filepath.Join(t.TempDir(), ".untouched")}
		if err := w.forget(); err != nil {
			t.Fatal(err)
		}
		w.awaitCalm()
		for _, e := range c.events {
			w.witness(&e)
		}
		if got := w.hasChanged(w.marker); got != c.isWork {
			t.Errorf("%s counts as work: %v", name, got)
		}
	}
}
