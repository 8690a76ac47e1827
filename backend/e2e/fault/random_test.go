package fault

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

var (
	randomSeed    = flag.Uint64("seed", 1, "the seed of TestRandomFaults")
	randomCount   = flag.Int("faults", 15, "how many faults TestRandomFaults draws")
	randomRuntime = flag.String("runtime", "sim", "the runtime of TestRandomFaults")
)

const (
	// mostAtOnce faults are in force together.
	mostAtOnce = 4
	// A step is followed by a pause of up to longestPause. One in ten pauses is ten
	// times as long, so that leases and grace periods get to run out.
	longestPause = 1200 * time.Millisecond
	// A command that takes longer than stepPatience goes on beside the next steps.
	stepPatience = 3 * time.Second
)

// randomStep is the arguments of a "playground break" or "playground heal".
type randomStep struct {
	args  []string
	pause time.Duration
}

// drawSteps depends on the seed and the catalogue alone. It leaves the last faults in force.
func drawSteps(seed uint64, count int, catalogue []wire.FaultKind) (steps []randomStep) {
	random := rand.New(rand.NewPCG(seed, 0))
	catalogue = slices.DeleteFunc(catalogue, func(k wire.FaultKind) bool { return k.Destroys || len(k.Targets) == 0 })
	add := func(args ...string) {
		pause := time.Duration(random.Int64N(int64(longestPause)))
		if random.IntN(10) == 0 {
			pause *= 10
		}
		steps = append(steps, randomStep{args, pause})
	}
	var inForce [][2]string
	for count > 0 {
		if at := random.IntN(mostAtOnce); at < len(inForce) {
			add("heal", inForce[at][0], inForce[at][1])
			inForce = slices.Delete(inForce, at, at+1)
			continue
		}
		kind := catalogue[random.IntN(len(catalogue))]
		drawn := [2]string{kind.Name, kind.Targets[random.IntN(len(kind.Targets))]}
		if slices.Contains(inForce, drawn) {
			continue
		}
		args := []string{"break", drawn[0], drawn[1]}
		for _, option := range kind.Options {
			if len(option.Choices) > 0 {
				args = append(args, "--"+option.Name+"="+option.Choices[random.IntN(len(option.Choices))])
			}
		}
		if add(args...); !kind.Once {
			inForce = append(inForce, drawn)
		}
		count--
	}
	return steps
}

// TestRandomFaults is run in full by "go test -run RandomFaults -timeout 1h -v -args -faults 200 -seed N".
func TestRandomFaults(t *testing.T) {
	r := &randomRun{nodeBench: startNodeBench(t, *randomRuntime), acknowledged: map[string]types.UID{}}
	var catalogue []wire.FaultKind
	r.Get(t, "/api/faults", &catalogue)
	r.measureIdle()
	r.Deploy(demoWeb + "\n---\n" + probedApp)
	r.AwaitReplicas(t, r.NS, 3)
	r.play("traffic start web")

	writing, stopWriting := context.WithCancel(t.Context())
	var writers, commands sync.WaitGroup
	writers.Go(func() { r.write(writing) })
	writers.Go(func() { r.rescale(writing) })
	began := time.Now()
	for _, step := range drawSteps(*randomSeed, *randomCount, catalogue) {
		done := make(chan struct{})
		commands.Go(func() {
			defer close(done)
			t.Logf("%6.1fs %s: %s", time.Since(began).Seconds(), strings.Join(step.args, " "), r.take(writing, step))
		})
		select {
		case <-done:
		case <-time.After(stepPatience):
		}
		<-time.After(step.pause)
	}
	stopWriting()
	writers.Wait()
	healing := time.Now()
	r.play("heal --all")
	commands.Wait()
	t.Logf("seed %d: of %d faults drawn, %d started; %d writes acknowledged and %d not; ready %.0fs after heal --all",
		*randomSeed, *randomCount, r.started.Load(), len(r.acknowledged), r.unacknowledged, time.Since(healing).Seconds())
	if started := int(r.started.Load()); started < *randomCount/2 || len(r.acknowledged) == 0 {
		t.Fatal("too little happened to prove anything")
	}
	r.Reconnect(t)
	r.checkInvariants()
}

// probedApp is scaled all through the run.
var probedApp = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: probed}, spec: {replicas: 2, selector: {matchLabels: {app: probed}},
  template: {metadata: {labels: {app: probed}}, spec: {containers: [` +
	testbed.DemoContainer("c", "serve, --quiet", "readinessProbe: {httpGet: {path: /readyz, port: 8080}, periodSeconds: 2}") + `]}}}}`

type randomRun struct {
	nodeBench
	idle    idleSandbox
	started atomic.Int32
	// These belong to write until it returns.
	acknowledged   map[string]types.UID
	unacknowledged int
}

// take runs a step and says how it went. With other faults in force, a fault may be
// refused, and a healing may have to wait for others.
func (r *randomRun) take(ctx context.Context, step randomStep) string {
	for {
		_, err := r.Try("", step.args...)
		switch {
		case err == nil && step.args[0] == "break":
			r.started.Add(1)
			return "started"
		case err == nil:
			return "healed"
		case step.args[0] == "break", strings.Contains(err.Error(), "not in force"):
			return strings.TrimSpace(err.Error())
		}
		select {
		case <-ctx.Done():
			return strings.TrimSpace(err.Error())
		case <-time.After(stepPatience):
		}
	}
}

// write creates a new ConfigMap ten times a second, as far as the API keeps up.
func (r *randomRun) write(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, stepPatience)
		defer cancel()
		name := fmt.Sprint("write-", len(r.acknowledged)+r.unacknowledged)
		created, err := r.Client.CoreV1().ConfigMaps(r.NS).Create(ctx, &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"name": name}}, metav1.CreateOptions{})
		if err != nil {
			r.unacknowledged++
			return
		}
		r.acknowledged[name] = created.UID
	}, 100*time.Millisecond)
}

func (r *randomRun) rescale(ctx context.Context) {
	random := rand.New(rand.NewPCG(*randomSeed, 1))
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		ctx, cancel := context.WithTimeout(ctx, stepPatience)
		defer cancel()
		patch := fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, 1+random.IntN(5))
		_, _ = r.Client.AppsV1().Deployments(r.NS).Patch(ctx, "probed", types.MergePatchType, patch, metav1.PatchOptions{})
	}, 2*time.Second)
}
