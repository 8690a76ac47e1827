package course

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"controlplane.example/playground/backend/testbed"
)

// newLab writes the starter, with one text in its lesson replaced.
func newLab(t *testing.T, p *testbed.Playground, dir, old, new string) string {
	t.Helper()
	p.Run(t, "lab", "new", dir)
	editLesson(t, dir, old, new)
	return dir
}

func editLesson(t *testing.T, dir, old, new string) {
	t.Helper()
	file := filepath.Join(dir, "lesson.md")
	text, err := os.ReadFile(file)
	if err == nil {
		err = os.WriteFile(file, []byte(strings.Replace(string(text), old, new, 1)), 0o600)
	}
	if err != nil || !strings.Contains(string(text), old) {
		t.Fatalf("cannot replace %q: %v", old, err)
	}
}

func TestLabTestFindsALabThatJudgesWrongly(t *testing.T) {
	t.Parallel()
	p, shelf := &testbed.Playground{Binary: testbed.Binary, Dir: filepath.Join(t.TempDir(), "unused")}, t.TempDir()
	newLab(t, p, filepath.Join(shelf, "sound"), "", "")
	newLab(t, p, filepath.Join(shelf, "lenient"), `kubectl delete "$(kubectl get pods -l app=web -o name | head -n 1)"`,
		"kubectl scale deployment web --replicas=2\nuntil playground lab check; do sleep 1; done")
	newLab(t, p, filepath.Join(shelf, "untrue"), "web 3/3", "web 4/4")
	newLab(t, p, filepath.Join(shelf, "given"), "kind: do\n", "kind: do\nsetup: kubectl scale deployment web --replicas=2 && kubectl rollout status deployment/web\n")
	newLab(t, p, filepath.Join(shelf, "broken"), "kind: do", "kind: act")
	out, err := p.Try("", "lab", "test", shelf, "--parallel", "2")
	if err == nil {
		t.Fatalf("it passed:\n%s", out)
	}
	for _, want := range []string{"ok    sound", "passes after this wrong fix", `does not print "web 4/4"`, "passes before anything is done", "broken/lesson.md:", "3 of 4 lessons failed"} {
		if !strings.Contains(out+err.Error(), want) {
			t.Errorf("no %q in:\n%s%v", want, out, err)
		}
	}
	if _, err := os.Stat(p.Dir); err == nil {
		t.Error("the test used the data directory")
	}
	if _, err := p.Try("", "lab", "new", filepath.Join(shelf, "sound")); err == nil {
		t.Error("lab new wrote over a lab")
	}
}

func TestASavedLabIsLoadedAgain(t *testing.T) {
	t.Parallel()
	shelf := t.TempDir()
	p := testbed.StartOn(t, testbed.Binary, filepath.Join(t.TempDir(), "data"), "--lessons", shelf)
	dir := newLab(t, p, filepath.Join(shelf, "mine"), "", "")
	says(t, p, "lab list", "Who brings a pod back")
	p.Run(t, "lab", "start", "mine")
	p.Run(t, "lab", "answer", "1")
	p.Run(t, "lab", "next")
	editLesson(t, dir, "kind: do", "kind: act")
	says(t, p, "lab start mine", "the lab mine is faulty: "+filepath.Join(dir, "lesson.md"))
	editLesson(t, dir, "kind: act", "kind: do")
	editLesson(t, dir, "says: Two are ready", "says: A pair is ready")
	says(t, p, "lab show", "[not yet] A pair is ready: 3 are ready")
}
