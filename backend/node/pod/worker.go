// Package pod takes one pod through its life on a node, with the kubelet's
// reasons, conditions and events.
//
// A [Worker] is one goroutine that owns all of its pod's state. Exits and
// probe results reach it as messages, and after each it takes whatever steps
// are due and reports the status. It reads ConfigMaps and Secrets but writes
// nothing to the API: delivering the status is the caller's job.
//
//	admit.go      whether the node takes the pod
//	setup.go      volumes and the sandbox
//	container.go  one container's state, and what its policy makes of it
//	start.go      back-off, create, start; image.go and env.go serve it
//	probes.go     what probe results lead to
//	stop.go       exits, grace periods and the end of the pod
//	status.go     the status, as a pure function of that state
package pod

import (
	"context"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"controlplane.example/playground/backend/node/ipam"
	"controlplane.example/playground/backend/node/podlog"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/tap"
)

// Node is what the workers of one node share.
type Node struct {
	Name        string
	Address     netip.Addr
	Allocatable func() v1.ResourceList
	Addresses   *ipam.Pool
	API         corev1.CoreV1Interface
	Events      record.EventRecorder
	Observe     func(tap.Action)
}

// Config describes one worker.
type Config struct {
	Node    *Node
	Runtime runtime.Runtime
	// Static is true for a pod from a file. OnHost is true if its containers are
	// also host processes, which see hostPath volumes without any mount.
	Static, OnHost bool
	// LogDir is the worker's alone while it runs. It is deleted with the pod,
	// unless OnHost is set.
	LogDir string
	// Rejection is the result of [Admit].
	Rejection *Rejection
	// Report receives each new status, and must neither block nor change it.
	// Once final is true, nothing of the pod runs or will run.
	Report func(status *v1.PodStatus, final bool)
}

// Worker runs one pod. Its exported methods are safe for concurrent use.
type Worker struct {
	cfg Config

	latest  atomic.Pointer[v1.Pod]
	removed atomic.Bool
	view    atomic.Pointer[view]
	// wanted ends when the pod is deleted, to cut a pull, lookup or create short.
	wanted  context.Context
	abandon context.CancelFunc
	changed chan struct{}
	inbox   chan func()
	quit    chan struct{}
	helpers sync.WaitGroup

	// The rest belongs to the goroutine of Run.
	state
	sandbox  runtime.Sandbox
	admitted bool
	mounted  bool
	setup    retry
	// killAt is when the grace period ends. It is zero until the pod is ending.
	killAt   time.Time
	wakeAt   time.Time
	reported *v1.PodStatus
	warned   map[string]bool
}

// view is what other goroutines may see of a worker.
type view struct {
	pod     *v1.Pod
	logs    map[string]podlog.Series
	running map[string]runtime.Container
}

// NewWorker takes up pod from where its status says it is. Containers that the
// status shows as running count as lost in a reboot. Pods given to a worker are
// never changed.
func NewWorker(cfg Config, pod *v1.Pod) *Worker {
	w := &Worker{
		cfg:     cfg,
		changed: make(chan struct{}, 1),
		inbox:   make(chan func()),
		quit:    make(chan struct{}),
		state:   newState(pod, cfg.Node.Address, time.Now()),
		warned:  map[string]bool{},
	}
	w.wanted, w.abandon = context.WithCancel(context.Background())
	if cfg.Rejection != nil {
		w.settled = cfg.Rejection.status(pod, w.startTime)
	}
	w.finished = w.settled != nil
	w.Update(pod)
	w.show(w.status(&pod.Status, time.Now()))
	return w
}

// Update gives the worker a newer version of its pod.
func (w *Worker) Update(pod *v1.Pod) {
	if w.latest.Swap(pod) == pod {
		return
	}
	if pod.DeletionTimestamp != nil {
		w.abandon()
	}
	w.notify()
}

// Remove says that the pod is gone from the API or from its file.
func (w *Worker) Remove() {
	w.removed.Store(true)
	w.abandon()
	w.notify()
}

// Pod returns the pod with its current status. The caller must not change it.
func (w *Worker) Pod() *v1.Pod { return w.view.Load().pod }

// Run returns once the pod is removed and has stopped. When ctx ends it stops
// the containers within [ShutdownGrace] and reports nothing more.
func (w *Worker) Run(ctx context.Context) {
	defer context.AfterFunc(ctx, w.abandon)()
	defer w.shutDown(context.WithoutCancel(ctx))
	for _, c := range w.containers {
		c.logs = podlog.Open(w.cfg.LogDir, c.spec.Name)
	}
	timer := time.NewTimer(0)
	defer timer.Stop()
	for ctx.Err() == nil {
		removed := w.removed.Load()
		w.wakeAt = time.Time{}
		w.sync(ctx, removed)
		if w.finished && removed {
			if !w.cfg.OnHost {
				// What cannot be deleted now is swept at the next start.
				_ = os.RemoveAll(w.cfg.LogDir)
			}
			return
		}
		timer.Stop()
		if !w.wakeAt.IsZero() {
			timer.Reset(time.Until(w.wakeAt))
		}
		select {
		case <-ctx.Done():
		case <-w.changed:
		case <-timer.C:
		case handle := <-w.inbox:
			handle()
		}
	}
}

// sync takes every step that is due. It is safe to call at any time.
func (w *Worker) sync(ctx context.Context, removed bool) {
	w.adopt(w.latest.Load())
	if w.cfg.Rejection != nil && w.reported == nil {
		w.announceRejection()
	}
	if !w.finished {
		if grace, ending := w.ending(removed, time.Now()); ending {
			w.terminate(ctx, grace)
		} else {
			w.advance(ctx)
		}
	}
	if ctx.Err() == nil {
		w.report()
	}
}

// advance moves a pod that should be running towards that.
func (w *Worker) advance(ctx context.Context) {
	if !w.admitted {
		w.admitted = true
		w.announceAdmission()
		w.report()
	}
	w.warnUnsupported()
	if w.sandbox == nil && !w.prepare(ctx) {
		return
	}
	for _, c := range w.containers {
		if w.wanted.Err() != nil {
			return
		}
		w.tend(ctx, c)
		if c.role != roleApp && !w.initialized && !c.letsNextStart() {
			return
		}
	}
	w.initialized = true
}

func (w *Worker) report() {
	before := w.reported
	if before == nil {
		before = &w.pod.Status
	}
	status := w.status(before, time.Now())
	if podutil.IsPodReadyConditionTrue(*status) && !podutil.IsPodReadyConditionTrue(*before) && !w.finished {
		w.announceReady()
	}
	w.show(status)
	if w.reported == nil || w.finished || !equality.Semantic.DeepEqual(status, w.reported) {
		w.reported = status
		w.cfg.Report(status, w.finished)
	}
}

func (w *Worker) show(status *v1.PodStatus) {
	pod := *w.pod
	pod.Status = *status
	logs := map[string]podlog.Series{}
	running := map[string]runtime.Container{}
	for _, c := range w.containers {
		if c.run != nil {
			running[c.spec.Name] = c.run.Container
		}
		if c.logs != nil {
			logs[c.spec.Name] = *c.logs
		}
	}
	w.view.Store(&view{pod: &pod, logs: logs, running: running})
}

func (w *Worker) notify() {
	select {
	case w.changed <- struct{}{}:
	default:
	}
}

// post has the worker's goroutine call handle, unless Run is returning.
func (w *Worker) post(handle func()) {
	select {
	case w.inbox <- handle:
	case <-w.quit:
	}
}

// due reports whether at has come, and otherwise arranges a sync for then.
func (w *Worker) due(at time.Time) bool {
	if !time.Now().Before(at) {
		return true
	}
	w.wake(at)
	return false
}

func (w *Worker) wake(at time.Time) {
	if w.wakeAt.IsZero() || at.Before(w.wakeAt) {
		w.wakeAt = at
	}
}

// Running returns the running containers by name. The caller must not change the map.
func (w *Worker) Running() map[string]runtime.Container { return w.view.Load().running }
