package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/wire"
)

const markRuns, crowd = 15, 2000

// mark is a check, with what makes it true. RUN in its expression stands for the step's index.
type mark struct {
	figure, that string
	// before may be nil.
	before, act func(run int) error
}

// timeLabs times the way from the answer to a call that makes a check true, to the
// message that tells a page so.
func timeLabs(bin string) error {
	var server datadir.Server
	var client kubernetes.Interface
	create := func(name string) error {
		_, err := client.CoreV1().ConfigMaps("default").Create(context.Background(), &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		return err
	}
	sign := func(run int) error { return create(fmt.Sprint("sign-", run)) }
	stop := func(int) error {
		return callAPI(server, http.MethodPost, "/api/break", &wire.Fault{Name: "stop", Target: wire.ComponentScheduler})
	}
	const stored, traced = `found("ConfigMap", "default", "sign-RUN")`, `trace.exists(e, e.stage == "store" && e.object.name == "sign-RUN")`
	marks := []mark{
		{figure: "A check on an object", that: stored, act: sign},
		{figure: "A check on the trace", that: traced, act: sign},
		{figure: "A check on a component", that: `!components["kube-scheduler"].ready`, act: stop},
		{figure: fmt.Sprintf("Objects and trace, after %d more writes", crowd), that: `size(objects("ConfigMap", "")) > 0 && ` + traced, act: sign, before: func(run int) (err error) {
			for i := 0; run%markRuns == 0 && i < crowd && err == nil; i++ {
				err = create(fmt.Sprint("crowd-", i))
			}
			return err
		}},
	}
	shelf, err := os.MkdirTemp("", "playground-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(shelf)
	if err := writeMarks(filepath.Join(shelf, "marks"), marks); err != nil {
		return err
	}
	return withPlayground(bin, func(_ datadir.Dir, found datadir.Server, api kubernetes.Interface) error {
		server, client = found, api
		return takeMarks(server, marks)
	}, "--lessons", shelf)
}

func writeMarks(dir string, marks []mark) error {
	lesson := "A benchmark.\n"
	for run := range len(marks) * markRuns {
		m, setup := marks[run/markRuns], ""
		if run > 0 && strings.Contains(marks[(run-1)/markRuns].that, "components") {
			setup = "setup: playground heal --all\n"
		}
		lesson += fmt.Sprintf("## Step\n```step\nkind: do\n%schecks: [{says: It holds, that: %q}]\n```\n%s### Solution\nAct.\n### Wrong: Wait\n```sh\n:\n```\n",
			setup, strings.ReplaceAll(m.that, "RUN", fmt.Sprint(run)), strings.Repeat("### Hint\nAct.\n", 3))
	}
	return errors.Join(os.Mkdir(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "lab.yaml"), []byte("{title: Marks, summary: A benchmark., minutes: 5, level: beginner}"), 0o600),
		os.WriteFile(filepath.Join(dir, "lesson.md"), []byte(lesson+"## Debrief\nDone.\n"), 0o600))
}

func takeMarks(server datadir.Server, marks []mark) error {
	page, response, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(server.URL, "http")+"/api/lab/watch", http.Header{"Authorization": {"Bearer " + server.Token}})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	defer page.Close()
	await := func(run int, passed bool) error {
		for _ = page.SetReadDeadline(time.Now().Add(time.Minute)); ; {
			var state wire.LabState
			if err := page.ReadJSON(&state); err != nil || state.Phase != wire.LabPreparing && len(state.Steps) == run+1 && state.Steps[run].Passed == passed {
				return err
			}
		}
	}
	results := &table{times: map[string]*[2][]time.Duration{}}
	if err := callAPI(server, http.MethodPost, "/api/lab/start", &wire.LabStart{ID: "marks", Confirm: true}); err != nil {
		return err
	}
	for run := range len(marks) * markRuns {
		m := marks[run/markRuns]
		if run > 0 {
			err = callAPI(server, http.MethodPost, "/api/lab/next", &wire.LabMove{Step: run - 1})
		}
		if err == nil {
			err = await(run, false)
		}
		if err == nil && m.before != nil {
			err = m.before(run)
		}
		// The checks run in a rhythm, which the act must not fall in with.
		if time.Sleep(time.Duration(run%markRuns) * 53 * time.Millisecond); err == nil {
			err = m.act(run)
		}
		began := time.Now()
		if err == nil {
			err = await(run, true)
		}
		if err != nil {
			return err
		}
		results.add(m.figure, ours, time.Since(began))
	}
	return results.print(os.Stdout)
}
