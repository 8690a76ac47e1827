package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

const webApp = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: nginx:1.27
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports:
    - port: 80
`

func awaitReplicas(t *testing.T, p *testbed.Playground, namespace string, want int32) {
	t.Helper()
	testbed.Eventually(t, func() error {
		d, err := p.Client.AppsV1().Deployments(namespace).Get(t.Context(), "web", metav1.GetOptions{})
		if err == nil && (d.Status.ReadyReplicas != want || d.Status.Replicas != want) {
			err = fmt.Errorf("status is %+v, want %d ready", d.Status, want)
		}
		return err
	})
}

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

// post calls the playground's API as a signed-in program.
func post(t *testing.T, p *testbed.Playground, path, body string) (int, string) {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, p.URL+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+p.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

func applyFromEditor(t *testing.T, p *testbed.Playground, text string) []wire.Result {
	t.Helper()
	code, body := post(t, p, "/api/apply", text)
	var applied wire.Applied
	if err := json.Unmarshal([]byte(body), &applied); err != nil || code != http.StatusOK {
		t.Fatalf("apply answered %d %s", code, body)
	}
	return applied.Results
}
