package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
}

// burst is how long the controllers go on writing after a start or a set-up.
const burst = 10 * time.Second

func (w *work) awaitCalm() { w.calm.Store(new(time.Now().Add(burst))) }

func (s *sandbox) watchWork() error {
	if s.work.marker = filepath.Join(s.plane.Dir, ".untouched"); s.plane.New {
		return s.work.forget()
	}
	return nil
}

// forget says that what the cluster holds now is not the learner's.
func (w *work) forget() error {
	os.Remove(w.marker)
	return os.WriteFile(w.marker, nil, 0o600)
}

func (w *work) stir() { w.stirred.Store(true) }

// witness notes a client's commit, or one made with etcdctl. During a burst, a request may be
// reported so late that its commit looks like the latter, so a put under the API server's prefix does not count then.
func (w *work) witness(e *wire.Event) {
	if e.Stage != wire.StageStore || e.Store == nil || e.Store.Revision == 0 || e.Background {
		return
	}
	calm := w.calm.Load()
	isCalm := calm != nil && e.Time.After(*calm)
	if e.Component == wire.ComponentClient || e.Component == wire.ComponentEtcd && (isCalm || e.Store.Deleted || !strings.HasPrefix(e.Store.Key, archive.Prefix)) {
		os.Remove(w.marker)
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
