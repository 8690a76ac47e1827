package sim

import (
	"testing"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/runtimetest"
)

func TestContract(t *testing.T) {
	runtimetest.Run(t, func(_ *testing.T, archiveDir string) runtime.Engine { return New(archiveDir) })
}
