// Package runtimetest is the contract of package runtime as a test suite, which
// every engine must pass. [Run] runs it.
//
// The cases are in containers.go, streams.go, volumes.go and network.go, and
// what they share is in fixture.go. They use the images busybox, nginx and the
// demo app, which the engine must have or be able to pull.
package runtimetest

import (
	"testing"

	"controlplane.example/playground/backend/runtime"
)

// Run tests the engines that open returns, and closes them. No two with the same
// archiveDir are open at once.
func Run(t *testing.T, open func(t *testing.T, archiveDir string) runtime.Engine) {
	t.Run("stores outlive the engine", func(t *testing.T) { storesOutliveEngine(t, open) })

	engine := open(t, t.TempDir())
	t.Cleanup(func() { must(t, engine.Close()) })
	for _, c := range []struct {
		name string
		run  func(*fixture)
	}{
		{"images", images},
		{"relist", relist},
		{"exit code and output", exitAndOutput},
		{"environment", environment},
		{"command and args", commandAndArgs},
		{"missing program", missingProgram},
		{"stop", stop},
		{"user", user},
		{"read-only root", readOnlyRoot},
		{"capabilities", capabilities},
		{"process namespaces", processNamespaces},
		{"out of memory", outOfMemory},
		{"termination message", terminationMessage},
		{"usage", usage},

		{"exec", exec},
		{"exec with a terminal", execTerminal},
		{"attach", attach},
		{"attach once", attachOnce},
		{"attach with a terminal", attachTerminal},

		{"empty volume", emptyVolume},
		{"projected volume", projectedVolume},
		{"projected subPath", projectedSubPath},
		{"writable subPath", writableSubPath},
		{"fsGroup", fsGroup},
		{"stores", stores},

		{"hosts and resolv.conf", nameFiles},
		{"TCP to the pod", inboundTCP},
		{"loopback", loopback},
		{"TCP from the pod", outboundTCP},
		{"failed connections", failedConnections},
		{"UDP", udp},
		{"ping", ping},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(newFixture(t, engine)) })
	}
}
