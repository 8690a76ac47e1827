package terminal

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"k8s.io/apimachinery/pkg/util/wait"

	"controlplane.example/playground/backend/wire"
)

const patience = time.Minute

func newShells(t *testing.T) *Shells {
	t.Helper()
	home := t.TempDir()
	s := &Shells{Home: home, RCFile: filepath.Join(home, "rc"), Env: func() []string {
		return []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "TERM=xterm"}
	}}
	if err := os.WriteFile(s.RCFile, RC, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func open(t *testing.T, s *Shells) string {
	t.Helper()
	id, err := s.Open(wire.NewTerminal{})
	if err != nil {
		t.Fatal(err)
	}
	return id
}

// page is a socket on a shell.
type page struct {
	*testing.T
	socket *websocket.Conn
	note   wire.TerminalNote
	// skipped tells whether any note said so.
	skipped bool
}

func attach(t *testing.T, s *Shells, id string) *page {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if socket, err := new(websocket.Upgrader).Upgrade(w, r, nil); err == nil {
			defer socket.Close()
			s.Attach(socket, id, 0)
		}
	}))
	t.Cleanup(server.Close)
	socket, response, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(server.URL, "http"), nil)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	t.Cleanup(func() { socket.Close() })
	return &page{T: t, socket: socket}
}

func (p *page) press(keys string) *page {
	p.Helper()
	if err := p.socket.WriteMessage(websocket.BinaryMessage, []byte(keys)); err != nil {
		p.Fatal(err)
	}
	return p
}

func (p *page) await(pattern string) []string {
	p.Helper()
	_ = p.socket.SetReadDeadline(time.Now().Add(patience))
	for screen := ""; ; {
		kind, data, err := p.socket.ReadMessage()
		if err != nil {
			p.Fatalf("%v, with no %s in %q", err, pattern, screen[max(0, len(screen)-2000):])
		}
		if kind == websocket.TextMessage {
			p.note = wire.TerminalNote{}
			_ = json.Unmarshal(data, &p.note)
			p.skipped = p.skipped || p.note.Skipped
			continue
		}
		_ = p.socket.WriteJSON(wire.Drawn{Drawn: len(data)})
		screen = screen[max(0, len(screen)-2000):] + string(data)
		if match := regexp.MustCompile(pattern).FindStringSubmatch(screen); match != nil {
			return match
		}
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	if wait.PollUntilContextTimeout(t.Context(), 10*time.Millisecond, patience, true, func(context.Context) (bool, error) { return holds(), nil }) != nil {
		t.Fatalf("never saw %s", what)
	}
}

func awaitDone(t *testing.T, s *Shells) {
	t.Helper()
	eventually(t, "the command end", func() bool {
		_, err := os.Stat(filepath.Join(s.Home, "done"))
		return err == nil
	})
}

func TestTheLastPageToBeUsedSetsTheSizeAndAloneAnswers(t *testing.T) {
	s := newShells(t)
	id := open(t, s)
	first := attach(t, s, id)
	_ = first.socket.WriteJSON(wire.Resize{Cols: 100, Rows: 30})
	first.press("stty size\n").await("30 100")

	second := attach(t, s, id)
	if second.await("30 100"); second.note.Answer || second.note.Size.Cols != 100 {
		t.Errorf("a replay came with %+v", second.note)
	}
	_ = second.socket.WriteJSON(wire.Resize{Cols: 60, Rows: 10})
	second.press("stty size\n").await("10 60")
	if first.await("10 60"); first.note.Answer || !second.note.Answer || first.note.Size.Cols != 60 {
		t.Errorf("the idle page was told %+v, and the one in use %+v", first.note, second.note)
	}
	if first.press("stty size\n").await("30 100"); !first.note.Answer {
		t.Error("typing did not take the shell back")
	}
}

func TestAPageThatDrawsNothingNeverHoldsUpTheShell(t *testing.T) {
	s := newShells(t)
	stalled := attach(t, s, open(t, s))
	stalled.press(`trap '' WINCH; printf '\e[?1049h'; head -c 4000000 /dev/zero | tr '\0' x; echo end$((6*7)); touch done` + "\n")
	awaitDone(t, s)
	if stalled.await("end42"); !stalled.skipped {
		t.Error("the page was not told that it missed output")
	}
}

func TestAProgramIsAskedToRepaintForAPageThatMissedItsStart(t *testing.T) {
	s := newShells(t)
	id := open(t, s)
	// It reads nothing. A page that reads slowly would skip, and cause a repaint of its own.
	attach(t, s, id).press(`bash -c 'trap "echo re\painted" WINCH; head -c 2000000 /dev/zero | tr "\0" x; echo end$((6*7)); touch done; while :; do sleep 0.05; done'` + "\n")
	awaitDone(t, s)
	attach(t, s, id).await("end42(?s:.*)repainted")
}

func TestJobsEndWithTheirShellEvenAfterSetsid(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip("setsid is not installed")
	}
	s := newShells(t)
	daemon := func(id string) int {
		pid, _ := strconv.Atoi(attach(t, s, id).press(`setsid -f sh -c 'echo job=$$.; exec sleep 600'` + "\n").await(`job=(\d+)\.`)[1])
		return pid
	}
	// A zombie has no environment.
	runs := func(pid int) bool { return len(environment(pid)) > 0 }
	one, other := open(t, s), open(t, s)
	closed, kept := daemon(one), daemon(other)
	s.End(one)
	eventually(t, "the job of a closed shell end", func() bool { return !runs(closed) })
	(&Shells{Home: t.TempDir()}).Sweep()
	eventually(t, "the other shell's job run", func() bool { return runs(kept) })
	(&Shells{Home: s.Home}).Sweep()
	eventually(t, "a sweep end the job", func() bool { return !runs(kept) })
}

func TestShellsShareTheirHistoryAndStopAtTheLimit(t *testing.T) {
	s := newShells(t)
	first := open(t, s)
	attach(t, s, first).press("echo mark-$((6*7))\n").await(`mark-42(?s:.*)playground`)
	attach(t, s, open(t, s)).press("history\n").await(`echo mark-`)
	if id, _ := s.Open(wire.NewTerminal{First: true}); id != first {
		t.Errorf("a page that wanted any shell got a new one")
	}
	for range wire.MaxTerminals - 2 {
		open(t, s)
	}
	if _, err := s.Open(wire.NewTerminal{}); err == nil || !strings.Contains(err.Error(), "8 terminals are the limit") {
		t.Errorf("one too many: %v", err)
	}
}
