package pod

import (
	"fmt"
	"io/fs"
	"math/rand"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/quick"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"sigs.k8s.io/randfill"

	"controlplane.example/playground/backend/node/podspec"
	"controlplane.example/playground/backend/runtime"
)

func TestBackOffDoublesToItsLimitAndForgetsAfterALongRun(t *testing.T) {
	property := func(uptimes []uint16) bool {
		var b backOff
		now, want := time.Unix(0, 0), time.Duration(0)
		for _, seconds := range uptimes {
			uptime := time.Duration(seconds%132) * time.Second
			if uptime > 2*time.Minute {
				want = 0
			}
			crashed := now.Add(uptime)
			if b.wait(crashed) != want {
				return false
			}
			now = crashed.Add(want)
			b = b.tried(crashed, now)
			if want = min(2*want, 60*time.Second); want == 0 {
				want = 2 * time.Second
			}
		}
		return true
	}
	if err := quick.Check(property, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

// Random pods meet image changes, reboots and finally a delete.
func TestStatusStaysConsistent(t *testing.T) {
	for seed := range int64(150) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewSource(seed))
			pick := func(choices ...string) string { return choices[random.Intn(len(choices))] }
			containers := func(prefix string, count int, extra ...string) string {
				var list []string
				for i := range count {
					list = append(list, fmt.Sprintf(`{name: %s%d, image: %q, args: [%s, %q], %s}`,
						prefix, i, pick("x", "x", "x", "nginx:1.91"), pick("1s", "7s", "1h"), pick("0", "0", "1"), pick(extra...)))
				}
				return strings.Join(list, ", ")
			}
			spec := fmt.Sprintf("{restartPolicy: %s, initContainers: [%s], containers: [%s]}", pick("Always", "OnFailure", "Never"),
				containers("i", random.Intn(3), "", "restartPolicy: Always"), containers("c", 1+random.Intn(2), "", `lifecycle: {postStart: {exec: {command: [1s, "0"]}}}`))
			r := runPod(t, parsePod(t, spec))
			before := r.after(0)
			for turn := range 20 {
				switch action := random.Intn(8); {
				case turn == 19:
					r.edit(deleteWithGrace(1))
					r.after(signalGrace)
				case action == 0:
					r.edit(func(p *v1.Pod) { p.Spec.Containers[0].Image = pick("x", "y", "nginx:1.91") })
				case action == 2:
					r.loseSandbox()
				case action == 1:
					r.shutDown()
					r = runPod(t, r.Pod())
				}
				status := r.after(2500 * time.Millisecond)
				if problem := inconsistency(before, status); problem != "" {
					t.Fatalf("seed %d, turn %d: %s\n%s\n%v", seed, turn, problem, spec, &status)
				}
				before = status
			}
			if !podutil.IsPodPhaseTerminal(before.Phase) {
				t.Errorf("seed %d: %s after the grace period\n%s", seed, before.Phase, spec)
			}
		})
	}
}

func inconsistency(before, after v1.PodStatus) string {
	finished := podutil.IsPodPhaseTerminal(after.Phase)
	switch {
	case podutil.IsPodPhaseTerminal(before.Phase) && after.Phase != before.Phase:
		return "a finished pod changed phase"
	case before.Phase == v1.PodRunning && after.Phase == v1.PodPending:
		return "a running pod went back to Pending"
	}
	earlier := slices.Concat(before.ContainerStatuses, before.InitContainerStatuses)
	for i, c := range slices.Concat(after.ContainerStatuses, after.InitContainerStatuses) {
		app, ended := i < len(after.ContainerStatuses), c.State.Terminated
		switch {
		case c.RestartCount < earlier[i].RestartCount:
			return c.Name + " lost a restart"
		case finished && c.State.Running != nil:
			return c.Name + " runs in a finished pod"
		case app && podutil.IsPodReadyConditionTrue(after) && (!c.Ready || c.State.Running == nil):
			return c.Name + " is not ready in a ready pod"
		case app && after.Phase == v1.PodSucceeded && (ended == nil || ended.ExitCode != 0):
			return c.Name + " did not succeed in a pod that did"
		}
	}
	return ""
}

// A pod can be written straight into etcd, with anything in any field.
func TestNoSpecPanicsOrStartsWhatIsRefused(t *testing.T) {
	const base = `{securityContext: {}, volumes: [{name: v, emptyDir: {}}, {name: d, downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}}],
  initContainers: [{name: i, image: x, args: [1s, "0"]}], ephemeralContainers: [{name: e, image: x}],
  containers: [{name: a, image: x, securityContext: {}, env: [{name: A, value: b}], lifecycle: {preStop: {sleep: {seconds: 1}}},
    readinessProbe: {tcpSocket: {port: 80}}, volumeMounts: [{name: v, mountPath: /v}, {name: d, mountPath: /d}]}]}`
	started, refused := 0, 0
	for seed := range int64(1500) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewSource(seed))
			fuzzer := randfill.NewWithSeed(seed).NilChance(0.6).NumElements(0, 2).MaxDepth(9)
			pod := parsePod(t, base)
			c := &pod.Spec.Containers[0]
			parts := []any{&pod.Spec, &pod.Spec, &pod.Status, c, c, c.SecurityContext, pod.Spec.SecurityContext, c.ReadinessProbe, c.Lifecycle,
				&c.Env[0], &c.VolumeMounts[0], &pod.Spec.Volumes[0].VolumeSource, &pod.Spec.InitContainers[0], &pod.Spec.EphemeralContainers[0].EphemeralContainerCommon}
			for range 1 + random.Intn(2) {
				part := reflect.ValueOf(parts[random.Intn(len(parts))]).Elem()
				if field := part.Field(random.Intn(part.NumField())); random.Intn(4) == 0 {
					field.SetZero()
				} else {
					fuzzer.Fill(field.Addr().Interface())
				}
			}
			Admit(pod, &v1.Node{}, []*v1.Pod{pod})
			r := runPod(t, pod)
			status := r.after(5 * time.Second)
			_, _ = r.Log("", false)
			if err := podspec.Check(pod, false); err != nil {
				refused++
				if r.runtime.made > 0 {
					t.Errorf("seed %d got a sandbox despite: %v", seed, err)
				}
				if !podutil.IsPodPhaseTerminal(status.Phase) && status.Message != err.Error() {
					t.Errorf("seed %d does not say %q: %v", seed, err, &status)
				}
			}
			for _, spec := range r.runtime.specs {
				started++
				for _, name := range spec.Security.KeepCapabilities {
					if !slices.Contains(runtime.DefaultCapabilities, name) {
						t.Errorf("seed %d gains %s", seed, name)
					}
				}
				for _, m := range spec.Mounts {
					if m.SubPath != "" && !fs.ValidPath(m.SubPath) {
						t.Errorf("seed %d leaves its volume: %q", seed, m.SubPath)
					}
				}
			}
			r.edit(deleteWithGrace(1))
			if status := r.after(5 * time.Second); !podutil.IsPodPhaseTerminal(status.Phase) {
				t.Errorf("seed %d cannot be deleted: %v", seed, &status)
			}
		})
	}
	if started < 500 || refused < 200 {
		t.Errorf("the specs are one-sided: %d containers started, %d pods refused", started, refused)
	}
}
