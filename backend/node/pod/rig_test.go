package pod

import (
	"context"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/record"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	"sigs.k8s.io/yaml"

	"controlplane.example/playground/backend/node/ipam"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/sim"
	"controlplane.example/playground/backend/tap"
)

// rig runs one worker on the virtual clock of a synctest bubble.
type rig struct {
	*Worker
	t        *testing.T
	shutDown func()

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
	r, began := &rig{t: t}, time.Now()
	node := &Node{
		Name: "node-1", Address: netip.MustParseAddr("10.0.0.11"), Addresses: addresses, Events: &record.FakeRecorder{},
		Observe: func(a tap.Action) {
			r.mu.Lock()
			defer r.mu.Unlock()
			step := a.Event.Kubelet
			r.steps = append(r.steps, strings.TrimSpace(fmt.Sprint(time.Since(began), " ", step.Step, " ", step.Container)))
		},
	}
	r.Worker = NewWorker(Config{Node: node, Runtime: scripted{sim.New()}, LogDir: t.TempDir(), Report: func(*v1.PodStatus, bool) {}}, pod)
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	r.shutDown = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(r.shutDown)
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

// scripted adds one program to the simulated runtime: a container with the args
// [DURATION, CODE] exits with that code after that time, and ignores SIGTERM.
type scripted struct{ runtime.Runtime }

func (s scripted) RunSandbox(ctx context.Context, spec runtime.SandboxSpec) (runtime.Sandbox, error) {
	sandbox, err := s.Runtime.RunSandbox(ctx, spec)
	return scriptedSandbox{sandbox}, err
}

type scriptedSandbox struct{ runtime.Sandbox }

func (s scriptedSandbox) CreateContainer(ctx context.Context, spec runtime.ContainerSpec) (runtime.Container, error) {
	if len(spec.Args) != 2 {
		return s.Sandbox.CreateContainer(ctx, spec)
	}
	c := &script{exited: make(chan struct{})}
	var err error
	if c.lasts, err = time.ParseDuration(spec.Args[0]); err == nil {
		c.code, err = strconv.Atoi(spec.Args[1])
	}
	return c, err
}

type script struct {
	lasts  time.Duration
	code   int
	once   sync.Once
	exited chan struct{}
	exit   runtime.Exit
}

func (c *script) ID() string { return "script" }

func (c *script) Start(context.Context) error {
	time.AfterFunc(c.lasts, func() { c.end(c.code) })
	return nil
}

func (c *script) end(code int) {
	c.once.Do(func() {
		c.exit = runtime.Exit{Code: code, At: time.Now()}
		close(c.exited)
	})
}

func (c *script) Wait() runtime.Exit {
	<-c.exited
	return c.exit
}

func (c *script) Stop(ctx context.Context, grace time.Duration) {
	select {
	case <-c.exited:
	case <-ctx.Done():
	case <-time.After(grace):
	}
	c.end(137)
}
