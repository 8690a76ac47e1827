package docker_test

import (
	"testing"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/runtimetest"

	"controlplane.example/playground/backend/testbed"
)

func TestContract(t *testing.T) {
	host := testbed.NeedDocker(t)
	runtimetest.Run(t, func(t *testing.T, archiveDir string) runtime.Engine {
		config := newConfig(t, host)
		config.ArchiveDir = archiveDir
		return open(t, config)
	})
}
