package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/wire"
)

const wakeRuns = 5

// timeClass times a class that joins at one moment and then works, with and without notice,
// and the waking of a seat.
func timeClass(bin string, size int) error {
	image, err := run(nil, ".ci/image", filepath.Join(bin, "playground"))
	if err != nil {
		return err
	}
	image = image[strings.LastIndex(image, "\n")+1:]
	results := &table{times: map[string]*[2][]time.Duration{}}
	defer func() { _ = results.print(os.Stdout) }()
	for _, expected := range []int{size, 0} {
		if err := withClass(bin, image, size, expected, "1h", func(desk datadir.Server, code string) error {
			began := time.Now()
			if err := awaitSpares(desk, expected); err != nil {
				return err
			}
			fmt.Printf("%d spares were started in %.0f s.\n", expected, time.Since(began).Seconds())
			if expected > 0 {
				// For the last of them to get ready.
				time.Sleep(30 * time.Second)
			}
			learners, err := timeJoining(desk, code, size, func(took time.Duration) {
				results.add(fmt.Sprintf("Join to a ready cluster, of %d at once, %d expected", size, expected), ours, took)
			})
			if err != nil || expected == 0 {
				return err
			}
			return timeWork(learners, results)
		}); err != nil {
			return err
		}
	}
	return withClass(bin, image, 1, 0, "8s", func(desk datadir.Server, code string) error {
		learner, err := join(desk, code, "Learner")
		for run := 0; run < wakeRuns && err == nil; run++ {
			err = poll(func() (bool, error) {
				var state wire.Desk
				err := callAPI(desk, http.MethodGet, "/desk/api/state", &state)
				return state.Load.Awake+state.Load.Queued == 0, err
			})
			began := time.Now()
			err = cmp.Or(err, awaitCluster(learner))
			results.add("Asleep to a ready cluster", ours, time.Since(began))
		}
		return err
	})
}

func timeJoining(desk datadir.Server, code string, size int, joined func(time.Duration)) ([]datadir.Server, error) {
	learners, times := make([]datadir.Server, size), make([]time.Duration, size)
	var joining errgroup.Group
	began := time.Now()
	for i := range learners {
		joining.Go(func() (err error) {
			if learners[i], err = join(desk, code, fmt.Sprint("Learner ", i)); err == nil {
				err = awaitCluster(learners[i])
			}
			times[i] = time.Since(began)
			return err
		})
	}
	err := joining.Wait()
	for _, took := range times {
		joined(took)
	}
	return learners, err
}

func poll(done func() (bool, error)) error {
	return wait.PollUntilContextTimeout(context.Background(), 200*time.Millisecond, 15*time.Minute, true, func(context.Context) (bool, error) { return done() })
}

func awaitSpares(desk datadir.Server, spares int) error {
	return poll(func() (bool, error) {
		var state wire.Desk
		err := callAPI(desk, http.MethodGet, "/desk/api/state", &state)
		return state.Load.Spare >= spares, err
	})
}

func join(desk datadir.Server, code, name string) (datadir.Server, error) {
	var presence wire.Presence
	err := exchangeAPI(datadir.Server{URL: desk.URL}, http.MethodPost, "/join", wire.Join{Code: code, Name: name}, &presence)
	return datadir.Server{URL: desk.URL, Token: path.Base(presence.Link)}, err
}

// awaitCluster acts as an open page does, until the cluster takes pods.
func awaitCluster(learner datadir.Server) error {
	return poll(func() (isReady bool, _ error) {
		err := callAPI(learner, http.MethodPost, "/api/wake", new(struct{}))
		return callAPI(learner, http.MethodGet, "/api/ready", &isReady) == nil, err
	})
}

// withClass serves one class, and ends it afterwards.
func withClass(bin, image string, seats, expected int, idle string, use func(desk datadir.Server, code string) error) error {
	dir, err := os.MkdirTemp("", "playground-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cmd := exec.Command(filepath.Join(bin, "playground"), "serve", "--data", dir, "--addr", "127.0.0.1:0", "--image", image, "--pods", "sim", "--spares", "0", "--idle", idle, "--seats", fmt.Sprint(seats))
	stdout, err := cmd.StdoutPipe()
	if err = cmp.Or(err, cmd.Start()); err != nil {
		return err
	}
	defer func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	}()
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	var desk datadir.Server
	var started bool
	if desk.URL, desk.Token, started = strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, "Ready: ")), "/desk?token="); !started {
		return errors.New(`the server did not start; "playground doctor" says why`)
	}
	plan, state := wire.ClassPlan{Name: "Benchmark", Expected: expected}, wire.Desk{}
	if err := cmp.Or(callAPI(desk, http.MethodPost, "/desk/api/plan", &plan), callAPI(desk, http.MethodGet, "/desk/api/state", &state)); err != nil {
		return err
	}
	return errors.Join(use(desk, state.Classes[0].Code),
		callAPI(desk, http.MethodPost, "/desk/api/order", &wire.Order{Class: plan.ID, Kind: wire.OrderEnd, Text: plan.Name}))
}
