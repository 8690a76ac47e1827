package apiserver

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/apis/core"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

// taps is what the taps of one API server share.
type taps struct {
	line *tap.Line
	send func(tap.Record)
	// kinds maps a schema.GroupResource to its kind.
	kinds sync.Map
	// revision is the latest that this server committed.
	revision atomic.Int64
}

var stageOrder = []wire.Stage{
	wire.StageAuthenticate, wire.StageFlowControl, wire.StageAuthorize,
	wire.StageMutate, wire.StageValidate, wire.StageAdmit, wire.StageStore,
}

// write collects the stages of one request. Its handler can outlive a timed-out
// response, hence the lock.
type write struct {
	send func(tap.Record)
	// verb and private never change. Values in a private write's patches and
	// errors may be credentials.
	verb    string
	private bool

	mu      sync.Mutex
	request tap.Request
	// lastEnd is when the latest stage ended.
	lastEnd        time.Time
	stored, dryRun bool
}

type writeKey struct{}

// writeFrom returns nil outside a write.
func writeFrom(ctx context.Context) *write {
	w, _ := ctx.Value(writeKey{}).(*write)
	return w
}

// pass records a stage that has just ended. A zero Time means that it began when
// the one before it ended. The server starts over when an update loses a race,
// so a stage replaces any unsent one that does not come before it.
func (w *write) pass(e wire.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.passLocked(e)
}

func (w *write) passLocked(e wire.Event) {
	if e.Time.IsZero() {
		e.Time = w.lastEnd
	}
	w.lastEnd = time.Now()
	e.Micros = w.lastEnd.Sub(e.Time).Microseconds()
	rank := slices.Index(stageOrder, e.Stage)
	w.request.Stages = append(slices.DeleteFunc(w.request.Stages, func(old wire.Event) bool {
		return slices.Index(stageOrder, old.Stage) >= rank
	}), e)
}

// update changes what is known about the request.
func (w *write) update(change func(*tap.Request)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.request)
}

// identify takes the name, UID and relations of the object being written.
func (w *write) identify(object runtime.Object) {
	m, err := meta.Accessor(object)
	if err != nil {
		return
	}
	var owners []string
	for _, owner := range m.GetOwnerReferences() {
		owners = append(owners, string(owner.UID))
	}
	w.update(func(r *tap.Request) {
		r.Object.Name, r.Object.UID, r.Owners = m.GetName(), string(m.GetUID()), owners
		switch o := object.(type) {
		case *core.Event:
			r.About = string(o.InvolvedObject.UID)
		case *core.PersistentVolume:
			if o.Spec.ClaimRef != nil {
				r.About = string(o.Spec.ClaimRef.UID)
			}
		}
	})
}

// commit records a successful storage call and sends all stages up to it.
func (w *write) commit(e wire.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.passLocked(e)
	w.stored = true
	w.flushLocked()
}

func (w *write) flushLocked() {
	if len(w.request.Stages) > 0 {
		sent := w.request
		w.request.Stages = nil
		w.send(tap.Record{Request: &sent})
	}
}
