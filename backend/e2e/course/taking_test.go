package course

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

func startDrill(t *testing.T, dir string) *testbed.Playground {
	shelf := filepath.Join(testbed.Root, "backend", "e2e", "course", "testdata")
	return testbed.StartOn(t, testbed.Binary, dir, "--lessons", shelf)
}

// says runs a command until it prints a text, and returns all that it printed.
func says(t *testing.T, p *testbed.Playground, command, want string) (out string) {
	t.Helper()
	testbed.Eventually(t, func() (err error) {
		if out, err = p.Try("", strings.Fields(command)...); !strings.Contains(fmt.Sprint(out, err), want) {
			return fmt.Errorf("%s does not say %q: %s%w", command, want, out, err)
		}
		return nil
	})
	return out
}

func refuses(t *testing.T, p *testbed.Playground, want string, args ...string) {
	t.Helper()
	if _, err := p.Try("", args...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%v: got %v, want an error with %q", args, err, want)
	}
}

func TestALabKeepsItsSecretsAndItsPlace(t *testing.T) {
	t.Parallel()
	p := startDrill(t, filepath.Join(t.TempDir(), "data"))
	refuses(t, p, "no lab is open", "lab", "check")
	refuses(t, p, `there is no lab "dril"`, "lab", "start", "dril")
	p.Run(t, "lab", "start", "drill")
	refuses(t, p, "has not passed yet", "lab", "next")
	refuses(t, p, "numbered 1 to 2", "lab", "answer", "3")
	p.Run(t, "lab", "answer", "2")
	p.Run(t, "lab", "next")
	p.Run(t, "lab", "hint")
	var state any
	p.Get(t, "/api/lab", &state)
	for _, secret := range []string{"secret explanation", "Second hint", "--replicas=2", "Find it", "size(ready)"} {
		if strings.Contains(fmt.Sprint(state), secret) {
			t.Errorf("the learner is sent %q too early", secret)
		}
	}

	p.Kill()
	p = startDrill(t, p.Dir)
	if out := says(t, p, "lab show", "[not yet] Two are ready: 1 ready"); !strings.Contains(out, "First hint") {
		t.Errorf("the hint is lost:\n%s", out)
	}
	// Not the solution's way.
	p.Run(t, "kubectl", "patch", "deployment", "web", "-p", `{"spec":{"replicas":2}}`)
	says(t, p, "lab show", "One (your answer)\n   Wrong. Another explanation.")
	p.Run(t, "lab", "next")

	isShown := func() (inStatus, inTrace bool) {
		for _, e := range p.Trace(t) {
			inTrace = inTrace || e.Stage == wire.StageFault
		}
		return strings.Contains(p.Run(t, "status", "--json"), `"stop"`), inTrace
	}
	for range 2 {
		says(t, p, "kubectl get pods", "Pending")
		says(t, p, "lab answer node-1", "Wrong.")
		if inStatus, inTrace := isShown(); inStatus || inTrace {
			t.Errorf("the hidden fault is in the status: %v; in the trace: %v", inStatus, inTrace)
		}
		p.Stop()
		p = startDrill(t, p.Dir)
	}
	refuses(t, p, "no part of the cluster", "lab", "answer", "moon")
	says(t, p, "lab answer kube-scheduler", "Right.")
	if inStatus, inTrace := isShown(); !inStatus || !inTrace {
		t.Errorf("the diagnosed fault is in the status: %v; in the trace: %v", inStatus, inTrace)
	}
	p.Run(t, "lab", "next")

	p.Run(t, "reset")
	says(t, p, "lab check", "--resume")
	p.Run(t, "lab", "start", "drill", "--resume")
	refuses(t, p, "3 of 5 steps have passed", "lab", "check")
	p.Run(t, "break", "stop", "kube-apiserver")
	says(t, p, "lab show", "[passed] Three pods exist\n\nGo on")
	p.Run(t, "lab", "next")
	says(t, p, "lab answer 1", "1. Nothing (your answer)\n   Wrong. Look again.\n2. The pods\n")
	p.Run(t, "lab", "solve")
	p.Run(t, "lab", "check")
	if list := p.Run(t, "lab", "list"); !regexp.MustCompile(`drill .* done `).MatchString(list) {
		t.Errorf("the list is:\n%s", list)
	}
}

func TestStartingALabLosesNoWork(t *testing.T) {
	t.Parallel()
	p := startDrill(t, filepath.Join(t.TempDir(), "data"))
	p.Run(t, "kubectl", "create", "configmap", "mine")
	// Just after a start, a write is known for the learner's only once the API server has reported it.
	testbed.Eventually(t, func() error {
		for _, e := range p.Trace(t) {
			if e.Stage == wire.StageStore && e.Component == wire.ComponentClient {
				return nil
			}
		}
		return errors.New("the trace has no write by a client")
	})
	refuses(t, p, "Answer with --yes", "lab", "start", "drill")
	p.Run(t, "kubectl", "get", "configmap", "mine")
	saved := regexp.MustCompile(`free-play-[\d-]+`).FindString(p.Run(t, "lab", "start", "drill", "--yes"))
	refuses(t, p, "NotFound", "kubectl", "get", "configmap", "mine")

	// A lab in which nothing was done is replaced without a question. The learner's files are kept.
	home := filepath.Join(p.Dir, "sandbox", "home")
	for _, file := range []string{"lab/note.yaml", "own.txt"} {
		if err := os.WriteFile(filepath.Join(home, file), []byte("my words"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	kept := regexp.MustCompile(`lab-kept/drill[\d.-]+\d`).FindString(p.Run(t, "lab", "start", "drill"))
	for file, want := range map[string]string{kept + "/note.yaml": "my words", "own.txt": "my words", "lab/note.yaml": "note: from the lab\n"} {
		if got, err := os.ReadFile(filepath.Join(home, file)); string(got) != want {
			t.Errorf("%s holds %q (%v)", file, got, err)
		}
	}
	p.Run(t, "lab", "answer", "1")
	refuses(t, p, "starts again from its first step", "lab", "start", "drill")

	// Leaving and coming back takes no new cluster.
	p.Run(t, "lab", "leave")
	p.Run(t, "kubectl", "create", "configmap", "meanwhile")
	says(t, p, "lab start drill --resume", "Two (your answer)")
	p.Run(t, "kubectl", "get", "configmap", "meanwhile")

	p.Run(t, "checkpoint", "restore", saved)
	p.Run(t, "kubectl", "get", "configmap", "mine")
	// The restored cluster is free play again, although a lab is open.
	refuses(t, p, "saved as a checkpoint", "lab", "start", "drill", "--resume")
}
