// Package testbed runs the real binary for end-to-end tests.
//
// The test package calls [Main] from TestMain. A test then takes [Shared], one
// playground for all tests that stay in a namespace of their own, or [Start] for
// one that it may break. [Need] finds a program such as Chromium or skips the
// test, and [Eventually] waits for a condition.
package testbed

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// NoSkipVariable, when set, turns every skip for want of a program into a failure.
const NoSkipVariable = "PLAYGROUND_TEST_NO_SKIP"

// Patience bounds every wait. It is generous, since tests measure no speed.
const Patience = 90 * time.Second

var (
	// Binary is the built playground.
	Binary string
	// Root is the module's directory.
	Root string

	scratch string
)

// Main builds the binary once, runs the tests and returns their exit code.
func Main(m *testing.M) int {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err == nil {
		scratch, err = os.MkdirTemp("", "playground-test-")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(scratch)
	Root, Binary = filepath.Dir(strings.TrimSpace(string(module))), filepath.Join(scratch, "playground")
	build := exec.Command("go", "build", "-ldflags=-w", "-o", Binary, "./cmd/playground")
	build.Dir = Root
	if out, err := build.CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "cannot build the playground: %v\n%s", err, out)
		return 1
	}
	defer stopShared()
	return m.Run()
}

// noteSources makes go test's cache depend on all that the binary is built from.
// The cache records the files that a running test looks at.
var noteSources = sync.OnceFunc(func() {
	for _, dir := range []string{"backend", "cmd", "docker", "lessons", "web", "go.mod"} {
		_ = filepath.WalkDir(filepath.Join(Root, dir), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "node_modules" {
				return filepath.SkipDir
			}
			_, _ = os.Stat(path)
			return nil
		})
	}
})

// Need returns the path of the first of these programs that is on PATH, and
// otherwise skips the test.
func Need(t testing.TB, programs ...string) string {
	t.Helper()
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return path
		}
	}
	Skip(t, programs[0]+" is not on PATH")
	return ""
}

// Skip skips a test for want of something on this machine, unless that is forbidden.
func Skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv(NoSkipVariable) != "" {
		t.Fatalf("%s, and %s forbids skipping", reason, NoSkipVariable)
	}
	// Without -v, go test prints nothing of a package that passes.
	if terminal, err := os.OpenFile("/dev/tty", os.O_WRONLY, 0); err == nil {
		if !testing.Verbose() {
			fmt.Fprintf(terminal, "--- SKIP: %s: %s\n", t.Name(), reason)
		}
		terminal.Close()
	}
	t.Skip(reason)
}

// Eventually waits until check returns nil, and fails the test with its last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	start := time.Now()
	for err := check(); err != nil; err = check() {
		waited := time.Since(start)
		if waited > Patience {
			t.Fatalf("still not so after %s: %v", Patience, err)
		}
		// Ever less often, since a check may start a process.
		time.Sleep(min(20*time.Millisecond+waited/5, time.Second))
	}
}
