package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

func TestEditorAppliesWhatKubectlApplies(t *testing.T) {
	p := testbed.Shared(t)
	const a = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  namespace: NS\ndata:\n  text: |\n    é\n    two\n"
	const b = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "b", "namespace": "NS"}, "data": {"n": "1"}}`
	for name, text := range map[string]string{
		"documents":       a + "---\n" + b,
		"comments, empty": "# first\n---\n\n--- # nothing\n" + a + "---\n# only a comment\n---\n" + b + "\n---\n",
		"CRLF and BOM":    "\ufeff" + strings.ReplaceAll(a+"---\n"+b+"\n", "\n", "\r\n"),
		"no last newline": strings.TrimSuffix(a, "\n"),
		"JSON values":     b + "\n" + strings.ReplaceAll(b, `"b"`, `"c"`),
		"JSON with BOM":   "\ufeff" + b,
		"List":            "apiVersion: v1\nkind: List\nitems:\n- " + b + "\n- " + strings.ReplaceAll(a, "\n", "\n  "),
	} {
		t.Run(name, func(t *testing.T) {
			byEditor, byKubectl := p.Namespace(t), p.Namespace(t)
			for _, text := range []string{text, text, strings.ReplaceAll(text, `"n"`, `"m"`)} {
				var got string
				for _, result := range applyFromEditor(t, p, strings.ReplaceAll(text, "NS", byEditor)) {
					got += result.Output + "\n"
				}
				want, err := p.Try(strings.ReplaceAll(text, "NS", byKubectl), "kubectl", "apply", "-f", "-")
				if err != nil || got != want {
					t.Errorf("the editor printed %q, kubectl %q (%v)", got, want, err)
				}
			}
			stored := func(namespace string) string {
				return strings.ReplaceAll(p.Run(t, "kubectl", "get", "configmaps", "-n", namespace, "--field-selector=metadata.name!=kube-root-ca.crt",
					"-o", "jsonpath={range .items[*]}{.metadata.annotations}{.data}{.metadata.managedFields[*].manager}{end}"), namespace, "NS")
			}
			if got, want := stored(byEditor), stored(byKubectl); got != want || got == "" {
				t.Errorf("the editor stored %s\nkubectl stored %s", got, want)
			}
		})
	}
}

func TestEditorNamesTheLineAndTheCause(t *testing.T) {
	p := testbed.Shared(t)
	namespace := p.Namespace(t)
	app := "# two lines\n# of comment\n" + strings.ReplaceAll(testbed.WebApp, "  name: web\nspec", "  name: web\n  namespace: "+namespace+"\nspec")
	cases := []struct{ old, replacement, cause string }{
		{"kind: Service", "kind: Servise", `no matches for kind "Servise"`},
		{"  replicas: 3", "  replica: 3", `unknown field "spec.replica"`},
		{"  replicas: 3", "  replicas: three", "cannot unmarshal string"},
		{"  replicas: 3", "  replicas: -1", "must be greater than or equal to 0"},
		{"        - name: web", "        - name: Web_1", "a lowercase RFC 1123 label"},
		{"          image: nginx:1.27", "          imagee: nginx", `unknown field "spec.template.spec.containers[0].imagee"`},
		{"    - port: 80", "    - port: 80000", "must be between 1 and 65535"},
		{"    - port: 80", "    - port: http", "cannot unmarshal string"},
		{"          image: nginx:1.27", "          resources: {limits: {memory: 128MB}}", "containers[0].resources.limits.memory: quantities must match"},
		{"  ports:", "\tports:", "indented with spaces, not tabs"},
		{"kind: Service", "kind: service", `no matches for kind "service"`},
		{"  namespace: " + namespace, "  namespace: nowhere", `namespaces "nowhere" not found`},
	}
	// The server words a refused patch differently from a refused create.
	for _, exists := range []bool{false, true} {
		for _, c := range cases {
			if !exists {
				p.Run(t, "kubectl", "delete", "deployment,service", "web", "-n", namespace, "--ignore-not-found")
			} else {
				applyFromEditor(t, p, app)
			}
			text := strings.Replace(app, c.old+"\n", c.replacement+"\n", 1)
			line := 1 + slices.Index(strings.Split(text, "\n"), c.replacement)
			results := applyFromEditor(t, p, strings.ReplaceAll(text, "\n", "\r\n"))
			found := slices.ContainsFunc(results, func(r wire.Result) bool {
				return slices.ContainsFunc(r.Problems, func(p wire.Problem) bool { return p.Line == line && strings.Contains(p.Message, c.cause) })
			})
			if !found || len(results) != 2 || (results[0].Output == "") == (results[1].Output == "") {
				t.Errorf("%q (exists: %t): want %q at line %d and the other object applied, got %+v", c.replacement, exists, c.cause, line, results)
			}
		}
	}
}

func TestEditorRefusesWhatIsNoManifest(t *testing.T) {
	p := testbed.Shared(t)
	for text, want := range map[string]string{
		"":                          "nothing to apply",
		"# a comment\n---\n":        "nothing to apply",
		"hello":                     "not a Kubernetes object",
		"kind: Pod":                 "apiVersion is not set",
		"apiVersion: v1\nkind: Pod": "metadata.name must be set",
		"apiVersion: v1\nkind: Pod\nmetadata:\n\u00a0\u00a0name: a": "no-break spaces",
		strings.Repeat("[", 1_000_000):                              "exceeded max depth",
	} {
		mustContain(t, fmt.Sprint(applyFromEditor(t, p, text)), want)
	}
	code, body := p.Post(t, "/api/apply", strings.Repeat("#", wire.MaxManifest+1))
	if code != http.StatusRequestEntityTooLarge || !strings.Contains(body, "8 MiB") {
		t.Errorf("an oversized manifest got %d %s", code, body)
	}
}
