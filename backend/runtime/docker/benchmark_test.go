package docker_test

import (
	"bytes"
	"os/exec"
	"testing"
	"time"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/testbed"
)

// BenchmarkPodStart starts a pod with a token volume and one container, and in turn
// with each, two containers by "docker run -d". The ratio should stay below 2.
func BenchmarkPodStart(b *testing.B) {
	node := open(b, newConfig(b, testbed.NeedDocker(b))).Node("node-1")
	command := testbed.Need(b, "docker")
	token := runtime.File{Data: bytes.Repeat([]byte("x"), 1024), Mode: 0o644}
	pod := func() time.Duration {
		began := time.Now()
		sandbox, err := node.RunSandbox(b.Context(), podSpec(runtime.Volume{Name: "token", Projected: true}))
		must(b, err)
		must(b, sandbox.WriteVolume(b.Context(), "token", map[string]runtime.File{"token": token, "ca.crt": token, "namespace": token}))
		start(b, sandbox, runtime.ContainerSpec{
			Image: "busybox", Command: []string{"sleep", "3600"}, TerminationMessagePath: "/dev/termination-log",
			Mounts: []runtime.Mount{{Volume: "token", Path: "/var/run/secrets/kubernetes.io/serviceaccount"}},
		})
		defer func() { must(b, sandbox.Remove(b.Context())) }()
		return time.Since(began)
	}
	bare := func() time.Duration {
		began, remove := time.Now(), []string{"rm", "--force"}
		defer func() { must(b, exec.Command(command, remove...).Run()) }()
		for range 2 {
			id, err := exec.Command(command, "run", "-d", "busybox", "sleep", "3600").Output()
			must(b, err)
			remove = append(remove, string(bytes.TrimSpace(id)))
		}
		return time.Since(began)
	}
	pod()
	var pods, bares time.Duration
	for b.Loop() {
		pods, bares = pods+pod(), bares+bare()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(pods.Milliseconds())/float64(b.N), "ms/pod")
	b.ReportMetric(float64(bares.Milliseconds())/float64(b.N), "ms/two-docker-runs")
	b.ReportMetric(float64(pods)/float64(bares), "ratio")
}
