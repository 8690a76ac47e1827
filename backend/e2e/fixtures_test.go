package e2e

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

func where(events []wire.Event, keep func(wire.Event) bool) []wire.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e wire.Event) bool { return !keep(e) })
}

// traceOf returns the events about objects in one namespace.
func traceOf(t *testing.T, p *testbed.Playground, namespace string) []wire.Event {
	t.Helper()
	return where(p.Trace(t), func(e wire.Event) bool { return e.Object != nil && e.Object.Namespace == namespace })
}

func mustContain(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func applyFromEditor(t *testing.T, p *testbed.Playground, text string) []wire.Result {
	t.Helper()
	code, body := p.Post(t, "/api/apply", text)
	var applied wire.Applied
	if err := json.Unmarshal([]byte(body), &applied); err != nil || code != http.StatusOK {
		t.Fatalf("apply answered %d %s", code, body)
	}
	return applied.Results
}
