package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
	"controlplane.example/playground/web"
)

func askEditor[T any](t *testing.T, p *testbed.Playground, path, body string) (answer T) {
	t.Helper()
	code, text := p.Post(t, path, body)
	if err := json.Unmarshal([]byte(text), &answer); err != nil || code != http.StatusOK {
		t.Fatalf("%s answered %d %s", path, code, text)
	}
	return answer
}

// suggestedAt completes at the caret of a text.
func suggestedAt(t *testing.T, p *testbed.Playground, text string) map[string]wire.Suggestion {
	t.Helper()
	before, after, _ := strings.Cut(text, "‸")
	cursor, _ := json.Marshal(wire.Cursor{Before: before, After: after})
	found := map[string]wire.Suggestion{}
	for _, suggestion := range askEditor[wire.Completions](t, p, "/api/complete", string(cursor)).Suggestions {
		found[suggestion.Label] = suggestion
	}
	return found
}

const (
	editorPod = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\nspec:\n  containers:\n  - name: a\n    image: nginx\n"
	editorCRD = `{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": "lamps.editor.example"},
  "spec": {"group": "editor.example", "scope": "Namespaced", "names": {"kind": "Lamp", "plural": "lamps"},
    "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "properties": {
      "spec": {"type": "object", "properties": {
        "power": {"type": "string", "enum": ["On", "Off"], "description": "Whether it shines."},
        "extra": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}}}}}]}}
`
	editorLamp = "apiVersion: editor.example/v1\nkind: Lamp\nmetadata:\n  name: a\nspec:\n"
)

func TestEditorCompletesFromTheClustersSchemas(t *testing.T) {
	p := testbed.Shared(t)
	for _, c := range []struct{ text, label, insert, absent string }{
		{"‸", "apiVersion", "apiVersion: ", "spec"},
		{"apiVersion: apps/v1\nkind: ‸", "Deployment", "Deployment", "Pod"},
		{"apiVersion: ‸\nkind: Job", "batch/v1", "batch/v1", "v1"},
		{editorPod + "    im‸", "imagePullPolicy", "imagePullPolicy: ", "image"},
		{editorPod + "    imagePullPolicy: N‸", "Never", "Never", "true"},
		{editorPod + "    ‸", "ports", "ports:\n      - ", "containers"},
		{editorPod + "    ports:\n    ‸\n", "resources", "resources:\n      ", "containerPort"},
		{editorPod + "    ports:\n      ‸\n", "containerPort", "- containerPort: ", "image"},
		{editorPod + "  - ‸", "image", "image: ", "containers"},
		{editorPod + "  host‸Net: true", "hostNetwork", "hostNetwork", "containers"},
		{editorPod + "  hostNetwork: ‸", "true", "true", "Never"},
		{strings.ReplaceAll(editorPod+"---\napiVersion: v1\nspec:\n  ‸\nkind: Service\n---\n"+editorPod, "\n", "\r\n"), "clusterIP", "clusterIP: ", "volumes"},
		{"apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: Secret\n  ‸", "stringData", "stringData:\n    ", "items"},
	} {
		got := suggestedAt(t, p, c.text)
		if _, wrong := got[c.absent]; wrong || got[c.label].Insert != c.insert {
			t.Errorf("%q: want %q and no %s, got %+v among %d", c.text, c.insert, c.absent, got[c.label], len(got))
		}
	}
	if got := suggestedAt(t, p, "kind: Dep‸")["Deployment"]; got.Above != "apiVersion: apps/v1" {
		t.Errorf("a kind alone brings %+v", got)
	}
	if got := suggestedAt(t, p, "apiVersion: v1\nkind: Pod\nspec:\n  ‸")["containers"]; !got.Required || got.Type != "[]Container" || !strings.Contains(got.Doc, "List of containers") {
		t.Errorf("containers is %+v", got)
	}
	if got := suggestedAt(t, p, editorPod+"    args:\n    - |\n      ‸"); len(got) > 0 {
		t.Errorf("inside a block of text, %d suggestions", len(got))
	}

	if got := askEditor[wire.Checked](t, p, "/api/check", editorCRD+"---\n"+editorLamp); len(got.Problems) > 0 {
		t.Errorf("a kind that the text defines: %+v", got)
	}
	p.Apply(t, "default", editorCRD)
	t.Cleanup(func() { _, _ = p.Try(editorCRD, "kubectl", "delete", "-f", "-") })
	testbed.Eventually(t, func() error {
		if got := suggestedAt(t, p, editorLamp+"  ‸")["power"]; got.Doc != "Whether it shines." {
			return fmt.Errorf("power is %+v", got)
		}
		return nil
	})
	if got := suggestedAt(t, p, editorLamp+"  power: ‸")["Off"]; got.Insert != `"Off"` {
		t.Errorf("YAML would misread %+v", got)
	}
	got := askEditor[wire.Checked](t, p, "/api/check", editorLamp+"  extra: {any: 1}\n  powr: x\n")
	if len(got.Problems) != 1 || got.Problems[0].Line != 7 {
		t.Errorf("a custom resource's typo: %+v", got)
	}
}

func TestEditorChecksWhileTypingWithoutATrace(t *testing.T) {
	p := testbed.Shared(t)
	byEditor := func() int { return strings.Count(p.Run(t, "trace", "--all", "--json"), `"editor`) }
	before := byEditor()
	// The faulty line is the last.
	for last, want := range map[string]string{
		"    imagee: a":                         `Did you mean "image"?`,
		"    restartPolicy: 3":                  "must be a string, not a whole number. Put it in quotes.",
		"    nodeName: a":                       "indent it less",
		"    limits: {}":                        "It belongs under resources.",
		"    imagePullPolicy: never":            "must be one of: Always, IfNotPresent, Never",
		"    args: sleep":                       "must be a list",
		"    env: [{name: A, value: yes}]":      "env[0].value must be a string, not true or false",
		"    image: busybox":                    "also set at line 8",
		"---\n```yaml":                          "Remove the lines of backticks",
		"    a: b: c":                           "not valid YAML",
		"---\napiVersion: v1\nkind: Servise":    `Did you mean "Service"?`,
		"---\nkind: Deployment\napiVersion: v1": "serves Deployment as apps/v1",
	} {
		text := editorPod + last
		got := askEditor[wire.Checked](t, p, "/api/check", text).Problems
		if len(got) != 1 || got[0].Line != 1+strings.Count(text, "\n") || !strings.Contains(got[0].Message, want) {
			t.Errorf("%q: %+v, want %q", last, got, want)
		}
	}
	// What the server itself stores, and every example, is of the right shape.
	sound := []string{
		p.Run(t, "kubectl", "get", "-A", "-o", "yaml", "--show-managed-fields", "nodes,services,clusterroles,flowschemas,leases,apiservices,storageclasses"),
		p.Run(t, "kubectl", "get", "-n", "kube-system", "-o", "json", "pods,configmaps"),
		editorPod + "    resources: {limits: {cpu: 0.5, memory: 1Gi}, requests: {cpu: 1}}\n    livenessProbe: {tcpSocket: {port: http}}\n    env:\n",
	}
	for _, example := range web.Examples() {
		sound = append(sound, example.Text)
	}
	for _, text := range sound {
		if got := askEditor[wire.Checked](t, p, "/api/check", text); len(got.Problems) > 0 || got.Partial {
			t.Errorf("%+v in %.200s", got, text)
		}
	}
	if after := byEditor(); after > before {
		t.Errorf("checking added %d events to the trace", after-before)
	}
}

func TestEditorDryRunTellsWhoSetsEachFieldAndStoresNothing(t *testing.T) {
	p := testbed.Shared(t)
	namespace := p.Namespace(t)
	p.Apply(t, namespace, `{"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "small"}, "spec": {"limits": [{"type": "Container", "default": {"cpu": "200m"}}]}}
{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"a": "old"}}`)
	pod := strings.Replace(editorPod, "  name: a\n", "  name: a\n  namespace: "+namespace+"\n", 1)
	dryRun := func(text string) []wire.Result { return askEditor[wire.Applied](t, p, "/api/dry-run", text).Results }
	testbed.Eventually(t, func() error {
		got := dryRun(pod)[0]
		for _, want := range []wire.FieldChange{
			{Line: 8, Field: "spec.containers[0].resources.limits.cpu", After: `"200m"`, Origin: wire.OriginServer},
			{Line: 6, Field: "spec.serviceAccountName", After: `"default"`, Origin: wire.OriginServer},
			{Line: 6, Field: "spec.restartPolicy", After: `"Always"`, Origin: wire.OriginDefault},
		} {
			if got.Output != "pod/a created (server dry run)" || !slices.Contains(got.Differences, want) {
				return fmt.Errorf("no %+v in %+v", want, got)
			}
		}
		return nil
	})
	got := dryRun(`{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s", "namespace": "` + namespace + `", "labels": {"a": "b"}}, "stringData": {"a": "new"}}`)[0]
	if want := []wire.FieldChange{
		{Line: 1, Field: "data.a", Before: `"***"`, After: `"***"`, Origin: wire.OriginText},
		{Line: 1, Field: "metadata.labels.a", After: `"b"`, Origin: wire.OriginText},
	}; !slices.Equal(got.Differences, want) {
		t.Errorf("an update gave %+v", got)
	}
	if left := p.Run(t, "kubectl", "get", "pods,secrets", "-n", namespace, "-o", "jsonpath={.items[*].metadata.name} {.items[*].data.a}"); left != "s b2xk" {
		t.Errorf("after dry runs the namespace holds %q", left)
	}
	unborn := "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: unborn\n---\n" + strings.Replace(pod, namespace, "unborn", 1)
	mustContain(t, fmt.Sprint(dryRun(unborn)), "A dry run stores nothing")
}

func TestEditorPointsAtWhatPodSecurityRefuses(t *testing.T) {
	p := testbed.Shared(t)
	namespace := p.Namespace(t)
	p.Run(t, "kubectl", "label", "namespace", namespace, "pod-security.kubernetes.io/enforce=baseline")
	text := "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n  namespace: " + namespace + `
spec:
  hostPID: true # here
  containers:
  - {name: a, image: nginx}
  - name: b
    image: nginx
    securityContext:
      runAsUser: 1
      privileged: true # here
      capabilities:
        add: [SYS_ADMIN] # here
  volumes:
  - name: root
    hostPath: {path: /} # here
`
	testbed.Eventually(t, func() error {
		problems := askEditor[wire.Applied](t, p, "/api/dry-run", text).Results[0].Problems
		var lines []int
		for _, problem := range problems {
			lines = append(lines, problem.Line)
		}
		if slices.Sort(lines); !slices.Equal(lines, []int{7, 14, 16, 19}) {
			return fmt.Errorf("%+v", problems)
		}
		return nil
	})
}

func TestTerminalCompletesItsProgramsWithoutBashCompletion(t *testing.T) {
	p := testbed.Shared(t)
	shell := p.Socket(t, "/api/terminal?cols=200&rows=30")
	testbed.TypeIn(t, shell, `unset -f $(compgen -A function | grep -v _playground); echo bare-$?`, `bare-0`)
	for typed, want := range map[string]string{
		"k get nodes node-3 --no-hea\t-o name":                 `node/node-3`,
		"kubectl get namesp\tkube-sy\t-o name":                 `namespace/kube-system`,
		"true; k get sa --namespace=kube-pu\t-o name":          `serviceaccount/default`,
		"k get clusterrole system:kube-sched\t-o name":         `k8s.io/system:kube-scheduler`,
		"etcdctl endp\thea\t":                                  `is healthy`,
		"playground stat\t":                                    `kube-controller-manager +cp-1`,
		"playground kubectl api-ver\t| grep ^batch":            `batch\S*/v1`,
		"echo 'kind: Z' >unique.yaml\nk apply -f uniq\t; true": `validating "unique.yaml"`,
	} {
		testbed.TypeIn(t, shell, typed, want)
	}
}
