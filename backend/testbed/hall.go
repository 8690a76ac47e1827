package testbed

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"controlplane.example/playground/backend/wire"
)

// Hall is "playground serve". Its own calls are the instructor's, and Link opens the desk.
type Hall struct{ *Playground }

var hallLine = regexp.MustCompile(`(?m)^Ready: ((https?://[^/\s]+)(?:/desk\?token=(\S+))?)\n`)

// StartHall serves a class, unless the flags say otherwise, with no spares and simulated pods. All that it has made
// in the engine is removed when the test ends.
func StartHall(t testing.TB, dir string, flags ...string) Hall {
	t.Helper()
	image := Image(t)
	t.Cleanup(func() {
		if instance, err := os.ReadFile(filepath.Join(dir, "playground.instance")); err == nil {
			RemoveInstance(t, string(instance))
		}
	})
	h := Hall{spawn(t, Binary, dir, append([]string{"serve", "--addr", "127.0.0.1:0", "--image", image, "--spares", "0", "--pods", "sim", "--disk-reserve", "1Mi"}, flags...))}
	t.Cleanup(h.Stop)
	Eventually(t, func() error { return h.ReadLink(h.Output()) })
	return h
}

// ReadLink sets the addresses and the token from what a server has printed.
func (h Hall) ReadLink(printed string) error {
	match := hallLine.FindStringSubmatch(printed)
	if match == nil {
		return fmt.Errorf("no Ready line in %q", printed)
	}
	h.Link, h.URL, h.Token = match[1], match[2], match[3]
	return nil
}

// Holdings returns the names of an instance's containers or volumes.
func Holdings(t testing.TB, kind, instance string) (names []string) {
	t.Helper()
	list := map[string][]string{"container": {"ps", "--all", "--format", "{{.Names}} {{.Labels}}"}, "volume": {"volume", "ls", "--format", "{{.Name}} {{.Labels}}"}}[kind]
	out, err := exec.Command("docker", list...).Output()
	if err != nil {
		t.Fatalf("docker %v: %v", list, err)
	}
	for line := range strings.Lines(string(out)) {
		if name, labels, _ := strings.Cut(line, " "); strings.Contains(labels, "-"+instance) {
			names = append(names, name)
		}
	}
	return names
}

// RemoveInstance removes all that a stopped server has left in the engine.
func RemoveInstance(t testing.TB, instance string) {
	t.Helper()
	for _, kind := range []string{"container", "volume"} {
		if names := Holdings(t, kind, instance); len(names) > 0 {
			_ = exec.Command("docker", append([]string{kind, "rm", "--force"}, names...)...).Run()
		}
	}
}

// Send posts a value as JSON, and decodes the answer, which must be a success. Answer may be nil.
func (p *Playground) Send(t testing.TB, route string, request, answer any) {
	t.Helper()
	text, _ := json.Marshal(request)
	if code, body := p.Post(t, route, string(text)); code >= http.StatusMultipleChoices || answer != nil && json.Unmarshal([]byte(body), answer) != nil {
		t.Fatalf("%s answered %d %s", route, code, body)
	}
}

// As returns a caller with a token, which may be empty. Only its HTTP calls work.
func (h Hall) As(token string) *Playground { return &Playground{URL: h.URL, Token: token} }

// NewClass makes one.
func (h Hall) NewClass(t testing.TB, plan wire.ClassPlan) wire.Class {
	t.Helper()
	h.Send(t, "/desk/api/plan", plan, &plan)
	classes := h.Desk(t, plan.ID).Classes
	return classes[len(classes)-1]
}

// Desk returns what the instructor sees of a class.
func (h Hall) Desk(t testing.TB, class string) (desk wire.Desk) {
	t.Helper()
	h.Get(t, "/desk/api/state?class="+class, &desk)
	return desk
}

// Join returns a caller on a new seat, whose Link is the personal one.
func (h Hall) Join(t testing.TB, code, name string) *Playground {
	t.Helper()
	var presence wire.Presence
	h.As("").Send(t, "/join", wire.Join{Code: code, Name: name}, &presence)
	learner := h.As(path.Base(presence.Link))
	learner.Link = presence.Link
	return learner
}

// AwaitShowing returns the recording on a demo's landing page. Until it is there, it takes up a seat.
func (h Hall) AwaitShowing(t testing.TB) (page string) {
	t.Helper()
	Eventually(t, func() error {
		var code int
		if code, page = h.call(t, http.MethodGet, "/showing", ""); code != http.StatusOK {
			return fmt.Errorf("/showing answered %d %s; the server printed:\n%s", code, page, h.Output())
		}
		return nil
	})
	return page
}

// AwaitPhase waits until the API reports a phase.
func (p *Playground) AwaitPhase(t testing.TB, want wire.Phase) {
	t.Helper()
	Eventually(t, func() error {
		var status wire.Status
		if p.Get(t, "/api/status", &status); status.Phase != want {
			return fmt.Errorf("the sandbox is %s, not %s: %s", status.Phase, want, status.Problem)
		}
		return nil
	})
}
