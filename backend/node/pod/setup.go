package pod

import (
	"context"
	"fmt"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/kubelet/events"

	"controlplane.example/playground/backend/node/podspec"
	"controlplane.example/playground/backend/node/volume"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/wire"
)

const (
	// runtimeTimeout is the kubelet's bound on one request to the runtime.
	runtimeTimeout = 2 * time.Minute
	// refreshRetry and refreshLimit bound the wait between two looks at volumes
	// that failed, and at tokens.
	refreshRetry = 10 * time.Second
	refreshLimit = 5 * time.Minute
)

// prepare reports whether the pod now has its sandbox, with its volumes filled.
func (w *Worker) prepare(ctx context.Context) bool {
	if w.hasSandbox || !w.due(w.setup.at) {
		return w.hasSandbox
	}
	w.hasSandbox = (w.sandbox != nil || w.findVolumes() && w.createSandbox(ctx)) && w.fillVolumes()
	if w.hasSandbox {
		w.setup = retry{}
	} else {
		w.wake(w.setup.at)
	}
	return w.hasSandbox
}

// findVolumes holds the pod back until all that is behind its volumes exists.
func (w *Worker) findVolumes() bool {
	if w.cfg.OnHost || len(w.pod.Spec.Volumes) == 0 {
		return true
	}
	step := w.step(wire.StepMount, nil, time.Now())
	volumes, failure := volume.Prepare(w.wanted, w.pod, volume.Sources{API: w.cfg.Node.API, Objects: w.objects.Getter, Node: w.cfg.Node.Object, MountProblem: w.cfg.Node.MountProblem})
	if failure != nil {
		w.mountFailed(step, failure)
		return false
	}
	if list := volumes.Describe(); len(list) > 0 && w.volumes == nil {
		step.done("sets up the volumes of %s: %s", w.pod.Name, strings.Join(list, ", "))
	}
	w.volumes = volumes
	return true
}

func (w *Worker) mountFailed(step step, failure *volume.Error) {
	if w.wanted.Err() != nil {
		return
	}
	w.event(nil, v1.EventTypeWarning, events.FailedMountVolume, failure.Error())
	if w.setup.failed(failure.Error(), time.Now()) {
		step.failed(failure.Error(), "cannot set up volume %s of %s, and keeps trying", failure.Volume, w.pod.Name)
	}
}

func (w *Worker) createSandbox(ctx context.Context) bool {
	step := w.step(wire.StepSandbox, nil, time.Now())
	if err := w.runSandbox(ctx); err != nil {
		if ctx.Err() != nil {
			return false
		}
		message := "Failed to create pod sandbox: " + err.Error()
		w.event(nil, v1.EventTypeWarning, events.FailedCreatePodSandBox, message)
		if w.setup.failed(message, time.Now()) {
			step.failed(message, "cannot create a sandbox for %s, and keeps trying", w.pod.Name)
		}
		return false
	}
	step.done("creates a sandbox for %s, with the address %s", w.pod.Name, w.ip)
	return true
}

func (w *Worker) runSandbox(ctx context.Context) (err error) {
	at := w.place()
	if at.PodIP = w.hostIP; !w.cfg.OnHost {
		if at.PodIP, err = w.cfg.Node.Addresses.Acquire(Identity(w.pod)); err != nil {
			return err
		}
	}
	spec, err := podspec.Sandbox(w.pod, at)
	if err != nil {
		return err
	}
	if w.volumes != nil {
		spec.Volumes = w.volumes.Specs()
	}
	sandbox, err := w.cfg.Runtime.RunSandbox(ctx, spec)
	if err == nil {
		w.sandbox, w.ip = sandbox, at.PodIP
	}
	return err
}

func (w *Worker) place() podspec.Place {
	node := w.cfg.Node
	return podspec.Place{PodIP: w.ip, NodeIP: w.hostIP, ClusterDNS: node.ClusterDNS, Allocatable: node.Object().Status.Allocatable}
}

func (w *Worker) fillVolumes() bool {
	if w.volumes == nil {
		return true
	}
	step := w.step(wire.StepMount, nil, time.Now())
	if failure := w.volumes.Write(w.wanted, w.sandbox); failure != nil {
		w.mountFailed(step, failure)
		return false
	}
	ctx, cancel := context.WithCancel(context.Background())
	done, volumes, sandbox := make(chan struct{}), w.volumes, w.sandbox
	go func() {
		defer close(done)
		w.keepVolumes(ctx, volumes, sandbox)
	}()
	w.stopKeeping = func() {
		cancel()
		<-done
	}
	return true
}

// keepVolumes has a goroutine of its own, so that a slow API server delays no restart.
func (w *Worker) keepVolumes(ctx context.Context, volumes *volume.Set, sandbox runtime.Sandbox) {
	for problem := ""; ; {
		var again <-chan time.Time
		if problem != "" {
			again = time.After(refreshRetry)
		} else if at := volumes.RefreshAt(); !at.IsZero() {
			again = time.After(min(time.Until(at), refreshLimit))
		}
		select {
		case <-ctx.Done():
			return
		case <-w.volumesStale:
		case <-again:
		}
		began, known := time.Now(), problem
		changed, failure := volumes.Refresh(ctx, w.latest.Load(), sandbox)
		if problem = ""; failure != nil {
			problem = failure.Error()
		}
		fresh := failure != nil && problem != known
		if len(changed) == 0 && !fresh {
			continue
		}
		w.post(ctx, func() {
			step := w.step(wire.StepMount, nil, began)
			if len(changed) > 0 {
				step.done("updates the files of %s in volume %s", w.pod.Name, strings.Join(changed, " and "))
			}
			if fresh {
				w.event(nil, v1.EventTypeWarning, events.FailedMountVolume, failure.Error())
				step.failed(failure.Error(), "cannot update volume %s of %s, which keeps its old files", failure.Volume, w.pod.Name)
			}
		})
	}
}

// replaceSandbox reports whether a lost sandbox has been cleared away, with its containers.
func (w *Worker) replaceSandbox(ctx context.Context) bool {
	if !w.sandboxLost {
		w.sandboxLost, w.hasSandbox = true, false
		w.announceSandboxChanged()
		w.step(wire.StepSandbox, nil, time.Now()).failed("The pod's sandbox is gone.", "finds that the sandbox of %s is gone", w.pod.Name)
	}
	for _, c := range w.containers {
		if c.run != nil {
			w.stopToRestart(c, w.gracePeriod(), "Stopping container "+c.spec.Name, "its sandbox is gone")
		}
	}
	if w.anyRuns() {
		return false
	}
	w.removeSandbox(ctx)
	w.sandboxLost = false
	w.initializeAnew()
	return true
}

func (w *Worker) announceSandboxChanged() {
	w.event(nil, v1.EventTypeNormal, events.SandboxChanged, "Pod sandbox changed, it will be killed and re-created.")
}

// removeSandbox follows the exit of all containers.
func (w *Worker) removeSandbox(ctx context.Context) {
	step := w.step(wire.StepRemove, nil, time.Now())
	if had, err := w.freeSandbox(ctx); err != nil {
		w.event(nil, v1.EventTypeWarning, events.FailedToKillPod, fmt.Sprint("error killing pod: ", err))
		step.failed(err.Error(), "cannot remove the sandbox of %s", w.pod.Name)
	} else if had {
		step.done("removes the sandbox of %s", w.pod.Name)
	}
}

func (w *Worker) freeSandbox(ctx context.Context) (had bool, err error) {
	sandbox := w.sandbox
	if sandbox == nil {
		return false, nil
	}
	if w.stopKeeping != nil {
		w.stopKeeping()
	}
	w.sandbox, w.volumes, w.stopKeeping, w.hasSandbox = nil, nil, nil, false
	w.removals.Wait()
	// A node that is stopping must not leave a sandbox half removed.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), runtimeTimeout)
	defer cancel()
	return true, sandbox.Remove(ctx)
}
