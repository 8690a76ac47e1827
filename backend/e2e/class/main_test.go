package class

import (
	"os"
	"testing"

	"controlplane.example/playground/backend/testbed"
	// So that go test compiles Kubernetes before these tests' clock starts.
	_ "controlplane.example/playground/backend/upstream"
)

func TestMain(m *testing.M) { os.Exit(testbed.Main(m)) }
