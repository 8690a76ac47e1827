package class

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

const formula, script = `=SUM(1;2)`, `学习者 <b>`

func operator(t *testing.T, h testbed.Hall) *testbed.Playground {
	var announced datadir.Server
	if text, err := os.ReadFile(filepath.Join(h.Dir, "server.json")); err != nil || json.Unmarshal(text, &announced) != nil {
		t.Fatalf("server.json holds %s (%v)", text, err)
	}
	return h.As(announced.Token)
}

func startClass(t *testing.T, dir string) testbed.Hall {
	return testbed.StartHall(t, dir, "--lessons", filepath.Join(testbed.Root, "backend", "e2e", "course", "testdata"))
}

func run(t *testing.T, learner *testbed.Playground, line, pattern string) {
	t.Helper()
	shell := learner.Socket(t, "/api/terminal?cols=200&rows=30")
	defer shell.Close()
	testbed.TypeIn(t, shell, line, pattern)
}

func refused(t *testing.T, who *testbed.Playground, route string, request any, want string) {
	t.Helper()
	text, _ := json.Marshal(request)
	if code, body := who.Post(t, route, string(text)); code < http.StatusBadRequest || !strings.Contains(body, want) {
		t.Errorf("%s %.80s: %d %s, want %q", route, text, code, body, want)
	}
}

func awaitRow(t *testing.T, h testbed.Hall, class string, index int, wanted func(wire.Learner) bool) wire.Learner {
	t.Helper()
	desk := h.Socket(t, "/desk/api/watch?class="+class)
	defer desk.Close()
	return testbed.Hear(t, desk, func(d wire.Desk) bool { return wanted(d.Learners[index]) }).Learners[index]
}

func TestAClassFromStartToEnd(t *testing.T) {
	t.Parallel()
	h := startClass(t, filepath.Join(t.TempDir(), "data"))
	class := h.NewClass(t, wire.ClassPlan{Name: "Tuesday", Labs: []string{"drill"}, Holding: true})
	id, silent := class.Plan.ID, h.Socket(t, "/desk/api/watch")
	order := func(o wire.Order, done int) {
		t.Helper()
		var receipt wire.Receipt
		o.Class = id
		if h.Send(t, "/desk/api/order", o, &receipt); receipt.Done != done || len(receipt.Missed) > 0 {
			t.Fatalf("%+v: %+v", o, receipt)
		}
	}
	one := h.Join(t, strings.ToLower(class.Code), formula)
	refused(t, h.As(""), "/join", wire.Join{Code: class.Code, Name: " =sum(1;2) "}, "has that name")
	refused(t, h.As(""), "/join", wire.Join{Code: class.Code, Name: strings.Repeat("x", 1<<20)}, "too large")
	one.AwaitPhase(t, wire.PhaseReady)
	order(wire.Order{Kind: wire.OrderMove, Lab: "drill"}, 1)

	// Wrong codes from this address lock the typed code out, and not the link. A latecomer starts in the class's lab.
	for code := 0; code != http.StatusTooManyRequests; {
		code, _ = h.As("").Post(t, "/join", `{"code": "000000", "name": "x"}`)
	}
	two := h.Join(t, path.Base(class.Link), script)
	class.Plan.Locked = true
	h.Send(t, "/desk/api/plan", class.Plan, nil)
	refused(t, h.As(""), "/join", wire.Join{Code: path.Base(class.Link), Name: "late"}, "closed this class")
	for i, learner := range []*testbed.Playground{one, two} {
		awaitRow(t, h, id, i, func(row wire.Learner) bool { return row.LabPhase == wire.LabActive && row.StepTitle == "Guess" })
		learner.Send(t, "/api/lab/answer", wire.LabMove{Option: i}, nil)
	}
	refused(t, one, "/api/lab/start", wire.LabStart{ID: "etcd-quorum"}, "there is no lab")
	refused(t, one, "/api/lab/next", wire.LabMove{}, "collecting predictions")
	poll := h.Desk(t, id).Polls[0]
	if !slices.Equal(poll.Options, []wire.PollOption{{Text: "Two", Count: 1}, {Text: "One", Count: 1}}) {
		t.Errorf("before the reveal: %+v", poll)
	}
	if order(wire.Order{Kind: wire.OrderReveal, Poll: poll.ID}, 0); !h.Desk(t, id).Polls[0].Options[0].Right {
		t.Errorf("after the reveal: %+v", h.Desk(t, id).Polls)
	}
	one.Send(t, "/api/lab/next", wire.LabMove{}, nil)
	one.Send(t, "/api/lab/help", wire.LabMove{Step: 1}, nil)
	one.Send(t, "/api/hand", wire.Hand{Raised: true}, nil)
	run(t, one, "kubectl create configmap Bad_Name; kubectl create configmap mine; echo kept-$((6*7)) | tee note", "kept-42")
	first := awaitRow(t, h, id, 0, func(row wire.Learner) bool { return strings.Contains(row.Activity.Error, "Bad_Name") })
	if first.Step != 2 || first.Hints != 1 || first.Hand.IsZero() || first.Name != formula {
		t.Errorf("the desk shows %+v", first)
	}

	checkWatching(t, h, first.Seat, one)
	checkRoutes(t, h, class, one, two)
	checkFloods(t, one, two)

	order(wire.Order{Kind: wire.OrderBreak, Seats: []string{first.Seat}, Fault: &wire.Fault{Name: "stop", Target: "kube-scheduler", Hidden: true}}, 1)
	order(wire.Order{Kind: wire.OrderTell, Text: "Look closely."}, 2)
	var status wire.Status
	if one.Get(t, "/api/status", &status); len(status.Faults) > 0 {
		t.Errorf("the learner sees %+v", status.Faults)
	}
	run(t, one, `curl -sS "$(jq -r .url "$PLAYGROUND_DATA/server.json")/api/site/activity"`, "use the page")

	awaitPing(t, silent)

	// All of the above was acknowledged.
	h.Kill()
	h = startClass(t, h.Dir)
	one, two = h.As(one.Token), h.As(two.Token)
	after := awaitRow(t, h, id, 0, func(row wire.Learner) bool { return len(row.Activity.Faults) == 1 && row.LabPhase == wire.LabActive })
	if after.Step != 2 || after.Hints != 1 || !after.Hand.Equal(first.Hand) {
		t.Errorf("after the kill, the desk shows %+v", after)
	}
	testbed.Hear(t, two.Socket(t, "/api/presence"), func(p wire.Presence) bool { return len(p.Notices) == 1 && p.Name == script })
	order(wire.Order{Kind: wire.OrderHeal, Seats: []string{first.Seat}}, 1)
	run(t, one, "cat note; kubectl get configmap mine -o name; kubectl scale deployment web --replicas=2", `(?s)kept-42.*configmap/mine.*scaled`)
	testbed.Hear(t, one.Socket(t, "/api/lab/watch"), func(state wire.LabState) bool { return state.Steps[1].Passed })

	results, err := csv.NewReader(strings.NewReader(fetch(t, h.Playground, "/desk/api/results?class="+id))).ReadAll()
	if err != nil || len(results) != 3 || fmt.Sprint(results[1][:10]) != "['=SUM(1;2) drill no 2 5 1 0 1 1 0]" || results[2][0] != script {
		t.Errorf("the results are %q (%v)", results, err)
	}

	presence := two.Socket(t, "/api/presence")
	order(wire.Order{Kind: wire.OrderRemove, Seats: []string{h.Desk(t, id).Learners[1].Seat}}, 1)
	testbed.Hear(t, presence, func(p wire.Presence) bool { return p.Gone })
	refused(t, two, "/api/wake", nil, "no seat")
	order(wire.Order{Kind: wire.OrderReset}, 1)
	run(t, one, "cat note; kubectl get configmap mine", `(?s)kept-42.*NotFound`)

	refused(t, h.Playground, "/desk/api/order", wire.Order{Class: id, Kind: wire.OrderEnd}, "type the name")
	order(wire.Order{Kind: wire.OrderEnd, Text: "Tuesday"}, 0)
	awaitNothingLeft(t, h, formula, script)
}

func fetch(t *testing.T, who *testbed.Playground, route string) string {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, who.URL+route, nil)
	request.Header.Set("Authorization", "Bearer "+who.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return string(text)
}

// awaitPing returns once the server has shown a proxy that a silent socket is in use.
func awaitPing(t *testing.T, socket *websocket.Conn) {
	pinged := errors.New("pinged")
	socket.SetPingHandler(func(string) error { return pinged })
	var err error
	for err = socket.SetReadDeadline(time.Now().Add(testbed.Patience)); err == nil; {
		_, _, err = socket.ReadMessage()
	}
	if !errors.Is(err, pinged) {
		t.Errorf("no ping: %v", err)
	}
}

func awaitNothingLeft(t *testing.T, h testbed.Hall, names ...string) {
	t.Helper()
	instance, _ := os.ReadFile(filepath.Join(h.Dir, "playground.instance"))
	testbed.Eventually(t, func() error {
		left := slices.Concat(testbed.Holdings(t, "container", string(instance)), testbed.Holdings(t, "volume", string(instance)))
		files, _ := filepath.Glob(filepath.Join(h.Dir, "*.db*"))
		for _, file := range files {
			if data, _ := os.ReadFile(file); slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(data, []byte(strings.Fields(name)[0])) }) {
				left = append(left, "a name in "+file)
			}
		}
		if len(left) > 0 {
			return fmt.Errorf("left: %q", left)
		}
		return nil
	})
}

func checkWatching(t *testing.T, h testbed.Hall, seat string, learner *testbed.Playground) {
	presence := learner.Socket(t, "/api/presence")
	testbed.Hear(t, presence, func(p wire.Presence) bool { return !p.Watched })
	var tab wire.NewTerminal
	learner.Send(t, "/api/terminals/open", wire.NewTerminal{Size: wire.Resize{Cols: 100, Rows: 30}}, &tab)
	own, watched := learner.Socket(t, "/api/terminal?id="+tab.ID), h.Socket(t, "/watch/"+seat+"/api/terminal?id="+tab.ID)
	testbed.Hear(t, presence, func(p wire.Presence) bool { return p.Watched })
	testbed.TypeIn(t, own, "echo seen-$((1+1))", "seen-2")
	testbed.TypeIn(t, watched, "touch intruded", "seen-2")
	if err := watched.WriteJSON(wire.Resize{Cols: 50, Rows: 10}); err != nil {
		t.Fatal(err)
	}
	watched.Close()
	testbed.Hear(t, presence, func(p wire.Presence) bool { return !p.Watched })
	testbed.TypeIn(t, own, "stty size; ls intruded", `(?s)30 100.*No such file`)
}

func checkFloods(t *testing.T, flooder, neighbour *testbed.Playground) {
	if code, body := flooder.Post(t, "/api/apply", strings.Repeat("#", wire.MaxManifest+1)); code != http.StatusRequestEntityTooLarge {
		t.Errorf("an oversized body: %d %s", code, body)
	}
	shell := flooder.Socket(t, "/api/terminal")
	_ = shell.WriteMessage(websocket.BinaryMessage, make([]byte, wire.MaxTerminalFrame+1))
	for err := error(nil); err == nil; {
		_, _, err = shell.ReadMessage()
	}
	var sockets []*websocket.Conn
	for code := 0; code != http.StatusTooManyRequests; code, _ = flooder.Post(t, "/api/wake", "") {
		if sockets = append(sockets, flooder.Socket(t, "/api/lab/watch")); len(sockets) > 150 {
			t.Fatal("no limit on open sockets")
		}
	}
	neighbour.Send(t, "/api/wake", nil, nil)
	for _, socket := range sockets {
		socket.Close()
	}
	testbed.Eventually(t, func() error {
		if code, body := flooder.Post(t, "/api/wake", ""); code != http.StatusOK {
			return fmt.Errorf("after the flood: %s", body)
		}
		return nil
	})
}
