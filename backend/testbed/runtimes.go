package testbed

import (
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

// NeedDocker returns the address of an engine, and otherwise skips the test.
func NeedDocker(t testing.TB) string {
	t.Helper()
	host, err := docker.Find(t.Context())
	if err != nil {
		Skip(t, "no Docker engine: "+err.Error())
	}
	return host
}
