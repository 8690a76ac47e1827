package pod

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	"sigs.k8s.io/yaml"

	"controlplane.example/playground/backend/node/ipam"
	"controlplane.example/playground/backend/node/object"
	"controlplane.example/playground/backend/tap"
)

// rig runs one worker on the virtual clock of a synctest bubble.
type rig struct {
	*Worker
	t        *testing.T
	shutDown func()
	runtime  *fake
	recorder *record.FakeRecorder
	events   string

	mu    sync.Mutex
	steps []string
}

func parsePod(t *testing.T, spec string) *v1.Pod {
	t.Helper()
	pod := &v1.Pod{}
	pod.Namespace, pod.Name, pod.UID = "default", "p", "uid"
	if err := yaml.UnmarshalStrict([]byte(spec), &pod.Spec); err != nil {
		t.Fatal(err)
	}
	corev1.SetObjectDefaults_Pod(pod)
	return pod
}

func runPod(t *testing.T, pod *v1.Pod) *rig {
	t.Helper()
	addresses, err := ipam.New(netip.MustParsePrefix("10.244.1.0/24"))
	if err != nil {
		t.Fatal(err)
	}
	r, began := &rig{t: t, runtime: newFake(), recorder: record.NewFakeRecorder(4096)}, time.Now()
	api := typed.NewForConfigOrDie(&rest.Config{Transport: noObjects{}, QPS: -1})
	node := &Node{
		Name: "node-1", Address: netip.MustParseAddr("10.0.0.11"), Addresses: addresses, Events: r.recorder,
		API: api, Objects: object.NewCache(api),
		Object: func() *v1.Node { return &v1.Node{} }, Services: func() []*v1.Service { return nil },
		Observe: func(a tap.Action) {
			r.mu.Lock()
			defer r.mu.Unlock()
			step := a.Event.Kubelet
			r.steps = append(r.steps, strings.TrimSpace(fmt.Sprint(time.Since(began), " ", step.Step, " ", step.Container)))
		},
	}
	r.Worker = NewWorker(Config{Node: node, Runtime: r.runtime, LogDir: t.TempDir(), Report: func(*v1.PodStatus, bool) {}}, pod)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	r.shutDown = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(func() {
		r.shutDown()
		if left, _ := r.runtime.Relist(ctx); len(left) > 0 {
			t.Errorf("sandboxes outlive the worker: %v", left)
		}
	})
	return r
}

// after moves the virtual clock on, and returns the status once the worker is idle.
func (r *rig) after(d time.Duration) v1.PodStatus {
	<-time.After(d)
	synctest.Wait()
	return r.Pod().Status
}

// expect compares the steps of the given kinds, as "TIME STEP CONTAINER".
func (r *rig) expect(kinds, want string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	var got []string
	for _, step := range r.steps {
		if strings.Contains(kinds, strings.Fields(step)[1]) {
			got = append(got, step)
		}
	}
	if got := strings.Join(got, ", "); got != want {
		r.t.Errorf("steps\n got: %s\nwant: %s", got, want)
	}
}

func (r *rig) edit(change func(*v1.Pod)) {
	pod := r.latest.Load().DeepCopy()
	change(pod)
	r.Update(pod)
}

// expectEvent looks for an Event whose "TYPE REASON MESSAGE" contains want.
func (r *rig) expectEvent(want string) {
	r.t.Helper()
	for len(r.recorder.Events) > 0 {
		r.events += <-r.recorder.Events + "\n"
	}
	if !strings.Contains(r.events, want) {
		r.t.Errorf("no event %q in:\n%s", want, r.events)
	}
}

// noObjects is an API server that refuses every request.
type noObjects struct{}

func (noObjects) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("no API server")
}

// loseSandbox does what a relist would, after the pod's sandbox has died.
func (r *rig) loseSandbox() {
	if sandbox := r.Sandbox(); sandbox != nil {
		r.runtime.locked(func() { delete(r.runtime.sandboxes, sandbox.ID()) })
		r.SandboxGone(sandbox.ID())
	}
}
