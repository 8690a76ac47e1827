package node

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/netip"
	"path/filepath"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	kubetypes "k8s.io/kubernetes/pkg/kubelet/types"

	"controlplane.example/playground/backend/gate"
	"controlplane.example/playground/backend/node/pod"
)

// The folders of LogDir.
const (
	podLogs  = "pods"
	hostLogs = "host"
)

// podKey keeps the two sources apart, so that nothing written to the API can
// reach the worker of a static pod.
type podKey struct {
	identity string
	static   bool
}

func keyOf(p *v1.Pod, static bool) podKey { return podKey{pod.Identity(p), static} }

// managedPod is a pod's worker, with the publisher of its status.
type managedPod struct {
	worker    *pod.Worker
	publisher *publisher
	onHost    bool
	// done is closed when the worker has returned.
	done chan struct{}
}

// runPods keeps one worker for each listed pod. Admission happens here, one pod
// at a time, so that two pods cannot both take the last of a resource.
func (a *Agent) runPods(ctx context.Context) {
	// The latest static pod of each name, which the next one must wait for.
	lastStatic := map[string]*managedPod{}
	for await(ctx, a.podsChanged) && gate.Wait(ctx, &a.shared.Halt) == nil {
		listed := map[podKey]bool{}
		bound, mirrors := a.boundPods()
		for _, p := range a.manifestPods() {
			key := keyOf(p, true)
			listed[key] = true
			if a.pods[key] == nil {
				lastStatic[fullName(p)] = a.startPod(ctx, key, p, lastStatic[fullName(p)])
			}
			mirror := mirrors[fullName(p)]
			if mirror != nil && !reflects(mirror, p) {
				mirror = nil
			}
			a.pods[key].publisher.setTarget(mirror)
		}
		a.reserveAddresses(bound)
		for _, p := range bound {
			key := keyOf(p, false)
			listed[key] = true
			if m := a.pods[key]; m != nil {
				m.publisher.setTarget(p)
				m.worker.Update(p)
			}
		}
		// Pods that have gone make room before new ones are admitted.
		a.removeUnlisted(listed)
		if a.resized.Swap(false) {
			a.readmit()
		}
		for _, p := range bound {
			if key := keyOf(p, false); a.pods[key] == nil {
				a.startPod(ctx, key, p, nil)
			}
		}
	}
}

// boundPods returns the API's pods for this node: those to run, in the order of
// admission, and the mirror pods by name.
func (a *Agent) boundPods() (bound []*v1.Pod, mirrors map[string]*v1.Pod) {
	if !a.isRegistered() {
		return nil, nil
	}
	mirrors = map[string]*v1.Pod{}
	for _, item := range a.podWatch.GetStore().List() {
		if p := item.(*v1.Pod); kubetypes.IsMirrorPod(p) {
			mirrors[fullName(p)] = p
		} else {
			bound = append(bound, p)
		}
	}
	slices.SortFunc(bound, byAge)
	return bound, mirrors
}

// reserveAddresses lets pods from an earlier run keep their addresses. It must
// come before any of these pods starts.
func (a *Agent) reserveAddresses(pods []*v1.Pod) {
	for _, p := range pods {
		if a.pods[keyOf(p, false)] != nil || podutil.IsPodTerminal(p) {
			continue
		}
		if ip, err := netip.ParseAddr(p.Status.PodIP); err == nil {
			a.shared.Addresses.Reserve(pod.Identity(p), ip)
		}
	}
}

func (a *Agent) removeUnlisted(listed map[podKey]bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for key, m := range a.pods {
		if !listed[key] {
			m.publisher.stop()
			m.worker.Remove()
			delete(a.pods, key)
		}
	}
}

// startPod gives p a worker, which begins once that of predecessor has returned.
func (a *Agent) startPod(ctx context.Context, key podKey, p *v1.Pod, predecessor *managedPod) *managedPod {
	m := &managedPod{publisher: newPublisher(a.client, key.static), done: make(chan struct{})}
	cfg := pod.Config{
		Node: a.shared, Runtime: a.cfg.Runtime, Static: key.static, Report: m.publisher.report,
		LogDir: filepath.Join(a.cfg.LogDir, podLogs, fmt.Sprintf("%x", sha256.Sum256([]byte(key.identity)))[:32]),
	}
	switch {
	case key.static && a.cfg.HostRuntime != nil && a.cfg.IsHostPod(p):
		// The control plane is never turned away.
		cfg.Runtime, cfg.OnHost, m.onHost = a.cfg.HostRuntime, true, true
		cfg.LogDir = filepath.Join(a.cfg.LogDir, hostLogs, fullName(p))
	case !podutil.IsPodTerminal(p) && p.DeletionTimestamp == nil:
		cfg.Rejection = a.admit(ctx, p)
	}
	if !key.static {
		m.publisher.setTarget(p)
	}
	m.worker = pod.NewWorker(cfg, p)

	// As in a kubelet, a pod's writes have no deadline of their own, so one can wait at a breakpoint.
	publish := func(context.Context) (time.Duration, error) { return m.publisher.publish(ctx) }
	a.tasks.Go(func() { converge(ctx, m.publisher.changed, publish) })
	a.tasks.Go(func() {
		defer close(m.done)
		if predecessor != nil {
			<-predecessor.done
		}
		m.worker.Run(ctx)
	})
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pods[key] = m
	return m
}

func (a *Agent) managed() []*managedPod {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Collect(maps.Values(a.pods))
}

func fullName(p *v1.Pod) string { return p.Namespace + "_" + p.Name }
