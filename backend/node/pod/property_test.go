package pod

import (
	"fmt"
	"math/rand"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/quick"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

func TestBackOffDoublesToItsLimitAndForgetsAfterALongRun(t *testing.T) {
	property := func(uptimes []uint16) bool {
		var b backOff
		now, want := time.Unix(0, 0), time.Duration(0)
		for _, seconds := range uptimes {
			uptime := time.Duration(seconds%660) * time.Second
			if uptime > 10*time.Minute {
				want = 0
			}
			crashed := now.Add(uptime)
			if b.wait(crashed) != want {
				return false
			}
			now = crashed.Add(want)
			b = b.tried(crashed, now)
			if want = min(2*want, 300*time.Second); want == 0 {
				want = 10 * time.Second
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
				containers("i", random.Intn(3), "", "restartPolicy: Always"), containers("c", 1+random.Intn(2), ""))
			r := runPod(t, parsePod(t, spec))
			before := r.after(0)
			for turn := range 20 {
				switch action := random.Intn(8); {
				case turn == 19:
					r.edit(deleteWithGrace(2))
				case action == 0:
					r.edit(func(p *v1.Pod) { p.Spec.Containers[0].Image = pick("x", "y", "nginx:1.91") })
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

func TestEnvironmentAndExpansion(t *testing.T) {
	s := state{ip: netip.MustParseAddr("10.244.1.2"), pod: parsePod(t, `
containers:
- name: a
  args: ["$(URL)", "$$(URL)", "$(MISSING)"]
  resources: {limits: {memory: 64Mi}}
  envFrom: [{prefix: C_, configMapRef: {name: settings}}]
  env:
  - {name: EARLY, value: "$(IP)"}
  - {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
  - {name: URL, value: "$(IP):$(C_PORT)"}
  - {name: MB, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}}
  - {name: MISSING, valueFrom: {secretKeyRef: {name: s, key: none, optional: true}}}`)}
	settings := &objects{read: map[objectKey]map[string]string{
		{kindConfigMap, "settings"}: {"PORT": "80"}, {kindSecret, "s"}: {},
	}}
	spec, err := s.containerSpec(&s.pod.Spec.Containers[0], nil, settings)
	const want = "[C_PORT=80 EARLY=$(IP) IP=10.244.1.2 MB=64 URL=10.244.1.2:80] [10.244.1.2:80 $(URL) $(MISSING)]"
	if got := fmt.Sprint(spec.Env, spec.Args); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}
