package e2e

import (
	"testing"

	"controlplane.example/playground/backend/testbed"
)

func sharedPodBench(t *testing.T) testbed.Bench {
	t.Helper()
	t.Parallel()
	return testbed.NewBench(t, testbed.Shared(t))
}

func onEachRuntime(t *testing.T, test func(testbed.Bench)) {
	t.Helper()
	t.Parallel()
	testbed.EachRuntime(t, func(t *testing.T, p *testbed.Playground) { test(testbed.NewBench(t, p)) })
}

// idleScript keeps a shell running, and lets it end soon when it is told to.
const idleScript = `trap "exit 0" TERM; sleep 3600 & wait`
