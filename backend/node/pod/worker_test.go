package pod

import (
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

func deleteWithGrace(seconds int64) func(*v1.Pod) {
	return func(p *v1.Pod) { p.DeletionTimestamp, p.DeletionGracePeriodSeconds = new(metav1.Now()), &seconds }
}

func waitingReason(s v1.PodStatus) string {
	if waiting := s.ContainerStatuses[0].State.Waiting; waiting != nil {
		return waiting.Reason
	}
	return ""
}

func TestCrashRestartsAtOnceAndThenBacksOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := runPod(t, parsePod(t, `containers: [{name: a, image: x, args: [1s, "1"]}]`))
		status := r.after(12 * time.Second)
		r.expect("start backoff", "0s start a, 1s start a, 3s backoff a, 4s start a, 6s backoff a, 9s start a, 11s backoff a")
		c := status.ContainerStatuses[0]
		if status.Phase != v1.PodRunning || waitingReason(status) != reasonCrashLoop || c.RestartCount != 3 || c.LastTerminationState.Terminated.ExitCode != 1 {
			t.Errorf("status: %v", &status)
		}
	})
}

func TestRestartPolicies(t *testing.T) {
	for _, c := range []struct {
		policy, code string
		phase        v1.PodPhase
		restarts     int32
	}{
		{"Never", "0", v1.PodSucceeded, 0}, {"Never", "1", v1.PodFailed, 0},
		{"OnFailure", "0", v1.PodSucceeded, 0}, {"OnFailure", "1", v1.PodRunning, 1},
		{"Always", "0", v1.PodRunning, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := runPod(t, parsePod(t, `{restartPolicy: `+c.policy+`, containers: [{name: a, image: x, args: [1s, "`+c.code+`"]}]}`))
			if s := r.after(3 * time.Second); s.Phase != c.phase || s.ContainerStatuses[0].RestartCount != c.restarts {
				t.Errorf("%+v: %v", c, &s)
			}
		})
	}
}

func TestSidecarsStartFirstAndStopLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := runPod(t, parsePod(t, `
restartPolicy: Never
initContainers:
- {name: init, image: x, args: [1s, "0"]}
- {name: s1, image: x, restartPolicy: Always}
- {name: s2, image: nginx, restartPolicy: Always, startupProbe: {tcpSocket: {port: 80}, initialDelaySeconds: 2}}
containers: [{name: app, image: x, args: [5s, "0"]}]`))
		if s := r.after(2 * time.Second); s.Phase != v1.PodPending || waitingReason(s) != reasonInitializing {
			t.Errorf("while initializing: %v", &s)
		}
		if s := r.after(time.Minute); s.Phase != v1.PodSucceeded {
			t.Errorf("at the end: %v", &s)
		}
		r.expect("start ready stop exit remove", "0s start init, 1s exit init, 1s start s1, 1s start s2, 3s start app, 3s ready, "+
			"8s exit app, 8s stop s2, 8s exit s2, 8s stop s1, 8s exit s1, 8s remove")
	})
}

func TestFailedInitContainerFailsAPodThatNeverRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := runPod(t, parsePod(t, `{restartPolicy: Never, initContainers: [{name: i, image: x, args: [1s, "2"]}], containers: [{name: a, image: x}]}`))
		if s := r.after(time.Minute); s.Phase != v1.PodFailed || waitingReason(s) != reasonInitializing {
			t.Errorf("status: %v", &s)
		}
		r.expect("start", "0s start i")
	})
}

func TestASecondDeleteShortensTheGracePeriod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := runPod(t, parsePod(t, `containers: [{name: a, image: x, args: [1h, "0"]}]`))
		r.after(time.Second)
		r.edit(deleteWithGrace(30))
		if s := r.after(9 * time.Second); s.Phase != v1.PodRunning {
			t.Errorf("within the grace period: %v", &s)
		}
		r.edit(deleteWithGrace(5))
		if s := r.after(time.Minute); s.Phase != v1.PodFailed || s.ContainerStatuses[0].State.Terminated.ExitCode != 137 {
			t.Errorf("after it: %v", &s)
		}
		r.expect("start stop exit remove", "0s start a, 1s stop a, 15s exit a, 15s remove")
	})
}

func TestShutdownCutsALongGracePeriodShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := runPod(t, parsePod(t, `containers: [{name: a, image: x, args: [1h, "0"]}, {name: b, image: x, args: [1h, "0"]}]`))
		r.after(time.Second)
		r.edit(deleteWithGrace(30))
		r.after(time.Second)
		began := time.Now()
		r.shutDown()
		if took := time.Since(began); took != ShutdownGrace {
			t.Errorf("took %v", took)
		}
	})
}

func TestPullBacksOffUntilTheImageIsCorrected(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := runPod(t, parsePod(t, `containers: [{name: a, image: "nginx:1.91"}]`))
		if first, later := waitingReason(r.after(0)), waitingReason(r.after(8*time.Second)); first != reasonPullError || later != reasonPullBackOff {
			t.Errorf("reasons: %s, then %s", first, later)
		}
		r.edit(func(p *v1.Pod) { p.Spec.Containers[0].Image = "nginx:1.19" })
		r.after(time.Second)
		r.edit(func(p *v1.Pod) { p.Spec.Containers[0].Image = "nginx:1.27" })
		if c := r.after(0).ContainerStatuses[0]; c.Image != "nginx:1.27" || c.RestartCount != 1 || !c.Ready {
			t.Errorf("status: %v", &c)
		}
		r.expect("pull start stop", "0s pull a, 2s pull a, 6s pull a, 8s pull a, 8s start a, 9s stop a, 9s pull a, 9s start a")
	})
}

func TestOnlyProbeVerdictsAreObserved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := runPod(t, parsePod(t, `containers: [{name: a, image: nginx, readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1},
  livenessProbe: {exec: {command: [0s, "1"]}}}]`))
		r.after(35 * time.Second)
		r.expect("start probe ready stop", "0s start a, 0s probe a, 0s ready, 30s probe a, 30s stop a, 30s start a, 30s probe a, 30s ready")
	})
}

func TestRebootRestartsWhatRanAndKeepsWhatFinished(t *testing.T) {
	for policy, want := range map[string]struct {
		phase  v1.PodPhase
		starts string
	}{"Always": {v1.PodRunning, "0s start i, 1s start a"}, "Never": {v1.PodFailed, ""}} {
		synctest.Test(t, func(t *testing.T) {
			r := runPod(t, parsePod(t, `{restartPolicy: `+policy+`, initContainers: [{name: i, image: x, args: [1s, "0"]}], containers: [{name: a, image: x}]}`))
			r.after(time.Minute)
			for range 2 {
				r.shutDown()
				r = runPod(t, r.Pod())
				if s := r.after(time.Minute); s.Phase != want.phase || podutil.IsPodReadyConditionTrue(s) != (want.phase == v1.PodRunning) {
					t.Errorf("%s: %v", policy, &s)
				}
				r.expect("start", want.starts)
			}
		})
	}
}
