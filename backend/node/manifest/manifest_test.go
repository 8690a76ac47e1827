package manifest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
)

const web = `apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
  - {name: web, image: nginx}
`

func readFiles(t *testing.T, texts map[string]string) []File {
	t.Helper()
	dir := t.TempDir()
	for name, text := range texts {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	files, err := Read(dir, "cp-1")
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestPodIsNamedAndDefaultedAndItsUIDFollowsItsContent(t *testing.T) {
	read := func(text string) *v1.Pod {
		file := readFiles(t, map[string]string{"web.yaml": text})[0]
		if file.Err != nil {
			t.Fatal(file.Err)
		}
		return file.Pod
	}
	pod := read(web)
	if pod.Name != "web-cp-1" || pod.Namespace != "default" || pod.Spec.NodeName != "cp-1" || pod.Spec.RestartPolicy != v1.RestartPolicyAlways {
		t.Errorf("got %v", pod)
	}
	if read("\uFEFF# A comment.\n"+strings.ReplaceAll(web, "\n", "\r\n")).UID != pod.UID {
		t.Error("a change of formatting gave a new UID")
	}
	if read(strings.Replace(web, "nginx", "nginx:1.27", 1)).UID == pod.UID {
		t.Error("a new image kept the UID")
	}
}

func TestBadManifestsSayWhy(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "empty",
		web + " oops: [":                      "line 6",
		strings.Replace(web, "Pod", "Job", 1): `"Job"`,
		strings.Replace(web, ", image: nginx", "", 1): "spec.containers[0].image: Required",
		web + "  serviceAccountName: robot\n":         "may not reference serviceaccounts",
		web + "  hostNetwork: maybe\n":                "hostNetwork",
	} {
		file := readFiles(t, map[string]string{"web.yaml": text})[0]
		if file.Pod != nil || file.Err == nil || !strings.Contains(file.Err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", text, file.Err, want)
		}
	}
}

func TestDroppingsAreIgnoredAndACopyIsReported(t *testing.T) {
	files := readFiles(t, map[string]string{"web.yaml": web, "web.yaml.bak": web, ".web.yaml.swp": "x", "web.yaml~": web, "#web.yaml#": web})
	if len(files) != 2 || files[0].Pod == nil || files[1].Err == nil || !strings.Contains(files[1].Err.Error(), "already defined in web.yaml") {
		t.Errorf("got %+v", files)
	}
}
