package pod

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

func withPod(t *testing.T, spec string, test func(r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(runPod(t, parsePod(t, spec))) })
}

func holds(status v1.PodStatus, kind v1.PodConditionType) bool {
	_, c := podutil.GetPodCondition(&status, kind)
	return c != nil && c.Status == v1.ConditionTrue
}

func TestPostStartHoldsBackTheStatusAndTheNextContainer(t *testing.T) {
	withPod(t, `containers: [{name: a, image: x, lifecycle: {postStart: {sleep: {seconds: 3}}}}, {name: b, image: x}]`, func(r *rig) {
		if s := r.after(2 * time.Second); s.Phase != v1.PodPending || waitingReason(s) != reasonCreating {
			t.Errorf("during the hook: %v", &s)
		}
		r.after(2 * time.Second)
		r.expect("create ready", "0s create a, 3s create b, 3s ready")
	})
}

func TestFailedPostStartKillsTheContainer(t *testing.T) {
	withPod(t, `containers: [{name: a, image: x, lifecycle: {postStart: {exec: {command: [1s, "1"]}}}}]`, func(r *rig) {
		if s := r.after(2500 * time.Millisecond); waitingReason(s) != reasonHookError || s.ContainerStatuses[0].RestartCount != 1 {
			t.Errorf("status: %v", &s)
		}
		r.expectEvent("FailedPostStartHook PostStartHook failed\nNormal Killing FailedPostStartHook")
		r.expect("ready", "")
	})
}

func TestPreStopSpendsTheGracePeriodButLeavesTwoSeconds(t *testing.T) {
	for hook, want := range map[string]string{"3s": "4s stop a, 4s stop a, 11s exit a", "1h": "11s stop a, 13s exit a"} {
		withPod(t, `containers: [{name: a, image: x, args: [1h, "0"], lifecycle: {preStop: {exec: {command: [`+hook+`, "0"]}}}}]`, func(r *rig) {
			r.after(time.Second)
			r.edit(deleteWithGrace(10))
			r.after(time.Minute)
			r.expect("stop exit", want)
		})
	}
}

func TestProbeOutcomes(t *testing.T) {
	for probe, c := range map[string]struct {
		event    string
		restarts int32
	}{
		`exec: {command: [1h, "0"]}`:              {`Liveness probe failed: command timed out: "1h 0" timed out after 1s`, 1},
		`exec: {command: [absent]}`:               {"Liveness probe errored and resulted in unknown state", 0},
		`tcpSocket: {port: 81}`:                   {"dial tcp 10.244.1.2:81: connect: connection refused", 1},
		`tcpSocket: {port: 80, host: localhost}`:  {"dial tcp 127.0.0.1:80: connect: connection refused", 1},
		`tcpSocket: {port: 80, host: db}`:         {"lookup db: no such host", 1},
		`tcpSocket: {port: 80, host: 10.244.1.2}`: {"Container started", 0},
	} {
		withPod(t, `{restartPolicy: OnFailure, containers: [{name: a, image: x, livenessProbe: {`+probe+`}}]}`, func(r *rig) {
			if s := r.after(35 * time.Second); s.ContainerStatuses[0].RestartCount != c.restarts {
				t.Errorf("%s: %v", probe, &s)
			}
			r.expectEvent(c.event)
		})
	}
}

func TestLostSandboxIsMadeAndInitializedAgain(t *testing.T) {
	withPod(t, `{initContainers: [{name: i, image: x, args: [1s, "0"]}], containers: [{name: a, image: x}]}`, func(r *rig) {
		r.after(5 * time.Second)
		r.loseSandbox()
		if s := r.after(5 * time.Second); !holds(s, v1.PodReady) || s.ContainerStatuses[0].RestartCount != 1 {
			t.Errorf("status: %v", &s)
		}
		r.expect("sandbox start remove", "0s sandbox, 0s start i, 1s start a, 5s sandbox, 5s remove, 5s sandbox, 5s start i, 6s start a")
		r.expectEvent("SandboxChanged Pod sandbox changed, it will be killed and re-created.\nNormal Killing")
	})
}

func TestRuleRestartsAllContainersInTheSameSandbox(t *testing.T) {
	withPod(t, `{restartPolicy: Never, initContainers: [{name: i, image: x, args: [1s, "0"]}], containers: [{name: b, image: x, args: [1h, "0"]},
  {name: a, image: x, args: [5s, "42"], restartPolicy: Never, restartPolicyRules: [{action: RestartAllContainers, exitCodes: {operator: In, values: [42]}}]}]}`, func(r *rig) {
		if s := r.after(8 * time.Second); !holds(s, v1.PodReady) || holds(s, v1.AllContainersRestarting) {
			t.Errorf("status: %v", &s)
		}
		r.expect("sandbox start", "0s sandbox, 0s start i, 1s start b, 1s start a, 6s start i, 7s start b, 7s start a")
	})
}

func TestEphemeralContainerRunsOnceBesideAStuckInitContainer(t *testing.T) {
	withPod(t, `{initContainers: [{name: i, image: x}], containers: [{name: a, image: x}]}`, func(r *rig) {
		r.after(time.Second)
		r.edit(func(p *v1.Pod) {
			p.Spec.EphemeralContainers = parsePod(t, `ephemeralContainers: [{name: e, image: x, args: [1s, "1"], targetContainerName: i},
  {name: p, image: x, securityContext: {privileged: true}}]`).Spec.EphemeralContainers
		})
		s := r.after(time.Minute)
		r.expect("start", "0s start i, 1s start e")
		if list := s.EphemeralContainerStatuses; list[0].State.Terminated == nil || r.runtime.specs[1].Target != "i" ||
			!strings.Contains(list[1].State.Waiting.Message, "spec.ephemeralContainers[1].securityContext.privileged") {
			t.Errorf("status: %v", &s)
		}
	})
}

func TestEvictionOverridesTheGracePeriod(t *testing.T) {
	withPod(t, `containers: [{name: a, image: x, args: [1h, "0"]}]`, func(r *rig) {
		r.after(time.Second)
		r.Evict(v1.ResourceMemory, "low")
		if s := r.after(2 * time.Second); s.Phase != v1.PodFailed || s.Reason != "Evicted" || s.Message != "low" || !holds(s, v1.DisruptionTarget) {
			t.Errorf("status: %v", &s)
		}
	})
}

func TestExitsLeaveAMessageAndNoDeadContainer(t *testing.T) {
	withPod(t, `containers: [{name: a, image: x, args: [1s, "1"], terminationMessagePolicy: FallbackToLogsOnError}, {name: b, image: x, command: [missing]}]`, func(r *rig) {
		s := r.after(12 * time.Second)
		if a, b := s.ContainerStatuses[0].LastTerminationState.Terminated, s.ContainerStatuses[1].LastTerminationState.Terminated; a.Message != "bye\n" || b.Reason != reasonStartError {
			t.Errorf("status: %v", &s)
		}
		if len(r.runtime.containers) > 0 {
			t.Errorf("%d dead containers are left", len(r.runtime.containers))
		}
	})
}

func TestNewLimitsApplyAtARestart(t *testing.T) {
	for policy, want := range map[string]string{"RestartContainer": "2", "NotRequired": "1"} {
		withPod(t, `containers: [{name: a, image: x, resources: {limits: {cpu: 1}}, resizePolicy: [{resourceName: cpu, restartPolicy: `+policy+`}]}]`, func(r *rig) {
			r.after(time.Second)
			r.edit(func(p *v1.Pod) { p.Spec.Containers[0].Resources.Limits[v1.ResourceCPU] = resource.MustParse("2") })
			if s := r.after(time.Second); s.ContainerStatuses[0].Resources.Limits.Cpu().String() != want || holds(s, v1.PodResizeInProgress) != (want == "1") {
				t.Errorf("%s: %v", policy, &s)
			}
		})
	}
}

func TestNothingRestartsWhileTheRuntimeIsDown(t *testing.T) {
	withPod(t, `containers: [{name: a, image: x, args: [2s, "1"]}]`, func(r *rig) {
		r.after(time.Second)
		r.cfg.Node.RuntimeDown.Store(true)
		r.after(9 * time.Second)
		r.cfg.Node.RuntimeDown.Store(false)
		r.Retry()
		r.after(time.Second)
		r.expect("start", "0s start a, 10s start a")
	})
}

func TestHostPortsClashOnlyOnTheSameAddressAndProtocol(t *testing.T) {
	withPort := func(port string) *v1.Pod {
		return parsePod(t, `containers: [{name: a, ports: [{containerPort: 80, `+port+`}]}]`)
	}
	active := []*v1.Pod{withPort("hostPort: 80, hostIP: 127.0.0.2")}
	for port, clash := range map[string]bool{"hostPort: 80": true, "hostPort: 81": false, "hostPort: 80, protocol: UDP": false, "hostPort: 80, hostIP: 127.0.0.3": false} {
		if rejection := Admit(withPort(port), &v1.Node{}, active); (rejection != nil) != clash {
			t.Errorf("%s: %v", port, rejection)
		}
	}
}
