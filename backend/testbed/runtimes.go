package testbed

import (
	"os"
	"testing"

	"controlplane.example/playground/backend/runtime/docker"
)

// EachRuntime runs a test in parallel on the shared playground of each runtime.
// Pods there can count on the images busybox, nginx and playground/demo.
func EachRuntime(t *testing.T, test func(*testing.T, *Playground)) {
	t.Helper()
	for _, runtime := range []string{"sim", "docker"} {
		t.Run(runtime, func(t *testing.T) {
			t.Parallel()
			test(t, sharedOn(t, runtime))
		})
	}
}

// NeedDocker returns DOCKER_HOST if an engine answers there, and otherwise skips
// the test. Tests use no engine that was not named to them.
func NeedDocker(t testing.TB) string {
	t.Helper()
	if os.Getenv("DOCKER_HOST") == "" {
		Skip(t, "DOCKER_HOST names no Docker engine (.ci/engine starts one for tests)")
	}
	host, err := docker.Find(t.Context())
	if err != nil {
		Skip(t, "no Docker engine: "+err.Error())
	}
	return host
}
