package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"controlplane.example/playground/backend/archive"
	"controlplane.example/playground/backend/wire"
)

// work knows whether a cluster holds anything of the learner's, so that starting a
// lab asks only when there is something to lose. In doubt, it does.
type work struct {
	// marker exists for as long as no client has written.
	marker string
	// stirred is set by what leaves no work behind, but no new cluster either.
	stirred atomic.Bool
	// calm is when the cluster's own burst of writes, after a start or a set-up, is over.
	calm atomic.Pointer[time.Time]

	mu sync.Mutex
	// unclaimed holds the revisions of puts for which no request has been reported yet.
	unclaimed []int64
}

// burst is how long the controllers go on writing after a start or a set-up.
const burst = 10 * time.Second

// mostUnclaimed is more reports than are ever late at once.
const mostUnclaimed = 1000

func (w *work) awaitCalm() { w.calm.Store(new(time.Now().Add(burst))) }

func (s *sandbox) watchWork() error {
	if s.work.marker = filepath.Join(s.plane.Dir, ".untouched"); s.plane.New {
		return s.work.forget()
	}
	return nil
}

// forget says that what the cluster holds now is not the learner's.
func (w *work) forget() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.unmark()
	return os.WriteFile(w.marker, nil, 0o600)
}

// doubted is the marker's name while a put is unclaimed.
func (w *work) doubted() string { return w.marker + "-perhaps" }

func (w *work) unmark() {
	os.Remove(w.marker)
	os.Remove(w.doubted())
	w.unclaimed = nil
}

func (w *work) stir() { w.stirred.Store(true) }

// witness notes a client's commit, or one made with etcdctl. A put under the API server's prefix
// also looks like the latter while its request's report is late. So it counts only until that
// comes, and not during a burst.
func (w *work) witness(e *wire.Event) {
	if e.Stage != wire.StageStore || e.Store == nil || e.Store.Revision == 0 {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch calm := w.calm.Load(); {
	case e.Component == wire.ComponentClient && !e.Background:
		w.unmark()
	case e.Component != wire.ComponentEtcd:
		if len(w.unclaimed) > 0 {
			if w.unclaimed = slices.DeleteFunc(w.unclaimed, func(r int64) bool { return r == e.Store.Revision }); len(w.unclaimed) == 0 {
				_ = os.Rename(w.doubted(), w.marker)
			}
		}
	case e.Background:
	case e.Store.Deleted || !strings.HasPrefix(e.Store.Key, archive.Prefix) || len(w.unclaimed) == mostUnclaimed:
		w.unmark()
	case calm != nil && e.Time.After(*calm) && (len(w.unclaimed) > 0 || os.Rename(w.marker, w.doubted()) == nil):
		w.unclaimed = append(w.unclaimed, e.Store.Revision)
	}
}

// hasChanged reports whether a file is newer than the marker, or there is none.
func (w *work) hasChanged(file string) bool {
	marker, err := os.Stat(w.marker)
	if err != nil {
		return true
	}
	info, err := os.Stat(file)
	return err == nil && info.ModTime().After(marker.ModTime())
}

func (w *work) isStirred(kubeconfig string) bool { return w.stirred.Load() || w.hasChanged(kubeconfig) }

// isTouched also looks at the files that a learner edits or adds in the cluster's folder.
func (s *sandbox) isTouched() bool {
	files := []string{s.work.marker}
	for _, pattern := range []string{"*.*", "*/manifests", "*/manifests/*"} {
		found, _ := fs.Glob(os.DirFS(s.plane.Dir), pattern)
		for _, name := range found {
			if name[0] != '.' && !slices.Contains([]string{".log", ".conf", ".kubeconfig"}, filepath.Ext(name)) && name != faultsFile {
				files = append(files, filepath.Join(s.plane.Dir, name))
			}
		}
	}
	return slices.ContainsFunc(files, s.work.hasChanged)
}
