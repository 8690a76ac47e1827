package testbed

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/wire"
)

// Command prepares "playground ARGS" for this playground.
func (p *Playground) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(p.Binary, args...)
	cmd.Env = append(os.Environ(), "PLAYGROUND_DATA="+p.Dir)
	return cmd
}

// Try runs "playground ARGS" and returns its stdout. The error holds its stderr.
func (p *Playground) Try(stdin string, args ...string) (string, error) {
	cmd := p.Command(args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("playground %s: %w: %s", strings.Join(args, " "), err, &stderr)
	}
	return string(out), err
}

// Run is Try for a command that must succeed.
func (p *Playground) Run(t testing.TB, args ...string) string {
	t.Helper()
	out, err := p.Try("", args...)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

// Apply applies a manifest with kubectl.
func (p *Playground) Apply(t testing.TB, namespace, manifest string) {
	t.Helper()
	if _, err := p.Try(manifest, "kubectl", "apply", "-n", namespace, "-f", "-"); err != nil {
		t.Fatal(err)
	}
}

// Status returns what "playground status" prints.
func (p *Playground) Status(t testing.TB) wire.Status {
	t.Helper()
	var status wire.Status
	if err := json.Unmarshal([]byte(p.Run(t, "status", "--json")), &status); err != nil {
		t.Fatal(err)
	}
	return status
}

// Trace returns what "playground trace" prints.
func (p *Playground) Trace(t testing.TB) []wire.Event {
	t.Helper()
	var events []wire.Event
	for line := range strings.Lines(p.Run(t, "trace", "--json")) {
		var e wire.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		events = append(events, e)
	}
	return events
}

// Namespace creates a namespace for one test, and returns once it admits pods.
// It is deleted when the test ends.
func (p *Playground) Namespace(t testing.TB) string {
	t.Helper()
	namespaces := p.Client.CoreV1().Namespaces()
	created, err := namespaces.Create(t.Context(), &v1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = namespaces.Delete(context.Background(), created.Name, metav1.DeleteOptions{}) })
	Eventually(t, func() error {
		_, err := p.Client.CoreV1().ServiceAccounts(created.Name).Get(t.Context(), "default", metav1.GetOptions{})
		return err
	})
	return created.Name
}
