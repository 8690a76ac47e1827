package docker_test

import (
	"crypto/rand"
	"testing"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/docker"
	"controlplane.example/playground/backend/runtime/docker/dockertest"
	"controlplane.example/playground/backend/runtime/runtimetest"
)

func TestContract(t *testing.T) {
	host := dockertest.Host(t)
	runtimetest.Run(t, func(t *testing.T, archiveDir string) runtime.Engine {
		return open(t, docker.Config{Host: host, Instance: "test-" + rand.Text(), ArchiveDir: archiveDir})
	})
}

// open returns an engine that is closed when the test ends, at the latest.
func open(t testing.TB, config docker.Config) *docker.Engine {
	t.Helper()
	engine, err := docker.New(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { must(t, engine.Close()) })
	return engine
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
