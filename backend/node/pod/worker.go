// Package pod takes one pod through its life on a node, with the kubelet's
// reasons, conditions and events.
//
// A [Worker] is one goroutine that owns all of its pod's state. Exits and the
// results of probes and hooks reach it as messages, and after each it takes
// whatever steps are due and reports the status. It reads what the pod refers to
// but writes nothing to the API: delivering the status is the caller's job.
//
//	admit.go      whether the node takes the pod; refuse.go, whether it may start
//	setup.go      volumes and the sandbox
//	state.go      the pod's state; container.go, one container's
//	start.go      back-off, create, start; image.go serves it
//	probes.go     what probe results lead to; hooks.go, the same for hooks
//	stop.go       grace periods and the end of the pod; failure.go, eviction
//	exit.go       what follows a container's exit
//	status.go     the status, as a pure function of the state
//	wake.go       what makes the worker's goroutine look again
//	view.go       what logs, exec and the node see of a worker
package pod

import (
	"context"
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"controlplane.example/playground/backend/gate"
	"controlplane.example/playground/backend/node/ipam"
	"controlplane.example/playground/backend/node/object"
	"controlplane.example/playground/backend/node/podlog"
	"controlplane.example/playground/backend/node/volume"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/tap"
)

// Node is what the workers of one node share.
type Node struct {
	Name                string
	Address, ClusterDNS netip.Addr
	// Object returns the Node as it is now, and Services those of all namespaces.
	Object   func() *v1.Node
	Services func() []*v1.Service
	// Dial, if set, connects from the node to a cluster address.
	Dial      func(context.Context, netip.AddrPort) (net.Conn, error)
	Addresses *ipam.Pool
	API       corev1.CoreV1Interface
	Objects   *object.Cache
	Events    record.EventRecorder
	Observe   func(tap.Action)
	// RuntimeDown keeps workers from starting anything but host processes. Whoever
	// clears it must call [Worker.Retry].
	RuntimeDown atomic.Bool
	// Halt holds up the workers and their probes, and leaves their containers alone.
	Halt gate.Gate
	// MountProblem, if set, says why no volume can be set up now.
	MountProblem func() error
}

// Config describes one worker.
type Config struct {
	Node    *Node
	Runtime runtime.Runtime
	// Static is true for a pod from a file. OnHost is true if its containers are
	// also host processes, which get no volumes, hooks or security context.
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
	cfg     Config
	objects *object.Reader

	latest atomic.Pointer[v1.Pod]
	// gone is the ID of a sandbox that the runtime has lost.
	gone           atomic.Value
	verdict        atomic.Pointer[failure]
	removed, hurry atomic.Bool
	view           atomic.Pointer[view]
	// wanted ends when the pod is deleted or failed, to cut a pull, lookup or create short.
	wanted                context.Context
	abandon               context.CancelFunc
	changed, volumesStale chan struct{}
	inbox                 chan func()
	helpers, removals     sync.WaitGroup

	// The rest belongs to the goroutine of Run.
	state
	sandbox               runtime.Sandbox
	volumes               *volume.Set
	stopKeeping           func()
	admitted, sandboxLost bool
	setup, refused        retry
	// killAt is when the grace period ends. It is zero until the pod is ending.
	killAt   time.Time
	wakeAt   time.Time
	reported *v1.PodStatus
}

// NewWorker takes up pod from where its status says it is. Containers that the
// status shows as running count as lost in a reboot. Pods given to a worker are
// never changed, and need not be valid.
func NewWorker(cfg Config, pod *v1.Pod) *Worker {
	w := &Worker{
		cfg:     cfg,
		changed: make(chan struct{}, 1), volumesStale: make(chan struct{}, 1), inbox: make(chan func()),
		state: newState(pod, cfg, time.Now()),
	}
	w.wanted, w.abandon = context.WithCancel(context.Background())
	w.objects = cfg.Node.Objects.Reader(pod.Namespace, func() {
		raise(w.volumesStale)
		w.Retry()
	})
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
	old := w.latest.Swap(pod)
	if old == pod {
		return
	}
	if pod.DeletionTimestamp != nil {
		w.abandon()
	}
	if old != nil && (old.Generation != pod.Generation || !maps.Equal(old.Labels, pod.Labels) || !maps.Equal(old.Annotations, pod.Annotations)) {
		raise(w.volumesStale)
	}
	w.notify()
}

// Remove says that the pod is gone from the API or from its file.
func (w *Worker) Remove() {
	w.removed.Store(true)
	w.abandon()
	w.notify()
}

// Retry says that what the pod waits for may have come.
func (w *Worker) Retry() {
	w.hurry.Store(true)
	w.notify()
}

// SandboxGone says that the runtime no longer lists that sandbox.
func (w *Worker) SandboxGone(id string) {
	w.gone.Store(id)
	w.notify()
}

// Run returns once the pod is removed and has stopped. When ctx ends it stops
// the containers within [ShutdownGrace] and reports nothing more.
func (w *Worker) Run(ctx context.Context) {
	defer context.AfterFunc(ctx, w.abandon)()
	defer w.shutDown(ctx)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for gate.Wait(ctx, &w.cfg.Node.Halt) == nil && ctx.Err() == nil {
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
			if gate.Wait(ctx, &w.cfg.Node.Halt) == nil {
				handle()
			}
		}
	}
}

// sync takes every step that is due. It is safe to call at any time.
func (w *Worker) sync(ctx context.Context, removed bool) {
	w.adopt(w.latest.Load(), w.cfg, time.Now())
	hurry := w.hurry.Swap(false)
	if hurry {
		w.setup.at = time.Time{}
	}
	for _, c := range w.containers {
		if c.logs == nil {
			c.logs = podlog.Open(w.cfg.LogDir, c.spec.Name)
		}
		if hurry {
			c.attempt.at = time.Time{}
		}
	}
	if w.cfg.Rejection != nil && w.reported == nil {
		w.announceRejection()
	}
	if !w.finished {
		if why, grace := w.ending(removed); why != "" {
			w.terminate(ctx, why, grace)
		} else {
			w.advance(ctx)
		}
		w.pressStops()
	}
	if ctx.Err() == nil {
		w.report()
	}
}

// advance moves a pod that should be running towards that.
func (w *Worker) advance(ctx context.Context) {
	if w.refusal != nil {
		w.refuse()
		return
	}
	if !w.admitted {
		w.admitted = true
		w.announceAdmission()
		w.report()
	}
	if w.cfg.Node.RuntimeDown.Load() && !w.cfg.OnHost {
		return
	}
	if w.sandbox != nil && w.gone.Load() == w.sandbox.ID() && !w.replaceSandbox(ctx) {
		return
	}
	if w.restartingAll = w.restartingAll && slices.ContainsFunc(w.containers, func(c *container) bool { return c.run != nil && c.again }); w.restartingAll || !w.prepare(ctx) {
		return
	}
	// An ephemeral container waits for nobody, so that it can debug a stuck pod.
	held := false
	for _, c := range w.containers {
		if w.wanted.Err() != nil || w.restartingAll {
			return
		}
		if held && c.role != roleEphemeral {
			continue
		}
		w.initialized = w.initialized || c.role == roleApp
		w.tend(ctx, c)
		held = c.run != nil && c.run.creating || !w.initialized && !c.letsNextStart()
	}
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
