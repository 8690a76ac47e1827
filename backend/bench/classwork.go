package main

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/mem"
	"golang.org/x/sync/errgroup"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/wire"
)

// turn is the time between two learners' applies.
const turn = time.Second

// timeWork has each learner, with an open feed, apply a Deployment in turn. It also prints
// what the class takes of the machine at rest, and how many elections there were.
func timeWork(learners []datadir.Server, results *table) error {
	ready := make([]chan time.Time, len(learners))
	for i, learner := range learners {
		feed, response, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(learner.URL, "http")+"/api/feed", http.Header{"Authorization": {"Bearer " + learner.Token}})
		if err != nil {
			return err
		}
		response.Body.Close()
		defer feed.Close()
		ready[i] = make(chan time.Time, 1)
		go watchRollout(feed, ready[i])
	}
	before, err := sumTerms(learners)
	if err != nil {
		return err
	}
	busy, err := cpu.Percent(20*time.Second, false)
	if err != nil {
		return err
	}
	times := make([]time.Duration, len(learners))
	var working errgroup.Group
	for i, learner := range learners {
		working.Go(func() error {
			began := time.Now()
			if err := exchangeAPI(learner, http.MethodPost, "/api/apply", demoDeployment, new(wire.Applied)); err != nil {
				return err
			}
			select {
			case at := <-ready[i]:
				times[i] = at.Sub(began)
				return nil
			case <-time.After(2 * time.Minute):
				return fmt.Errorf("the pods of learner %d did not get ready", i)
			}
		})
		time.Sleep(turn)
	}
	if err := working.Wait(); err != nil {
		return err
	}
	for _, took := range times {
		results.add(fmt.Sprintf("Apply to 3 Ready replicas, with %d awake", len(learners)), ours, took)
	}
	after, err := sumTerms(learners)
	if err != nil {
		return err
	}
	memory, err := mem.VirtualMemory()
	if err == nil {
		fmt.Printf("At rest the machine was %.0f%% busy. It uses %d MB, and etcd's terms grew by %d.\n", busy[0], memory.Used/1e6, after-before)
	}
	return err
}

var demoDeployment = deployment("web", "playground/demo", 3)

func watchRollout(feed *websocket.Conn, ready chan<- time.Time) {
	for message := (wire.Feed{}); feed.ReadJSON(&message) == nil; message = (wire.Feed{}) {
		for _, entry := range message.Entries {
			if c := entry.Change; c != nil && c.Object != nil && c.Object.Kind == "Deployment" && c.Object.Workload.Ready == int(*demoDeployment.Spec.Replicas) {
				select {
				case ready <- time.Now():
				default:
				}
			}
		}
	}
}

func sumTerms(learners []datadir.Server) (sum uint64, _ error) {
	for _, learner := range learners {
		var status wire.Status
		if err := callAPI(learner, http.MethodGet, "/api/status", &status); err != nil {
			return 0, err
		}
		var term uint64
		for _, c := range status.Components {
			if c.Member != nil {
				term = max(term, c.Member.Term)
			}
		}
		if term == 0 {
			return 0, fmt.Errorf("no member of a learner's etcd answers: %s", status.Problem)
		}
		sum += term
	}
	return sum, nil
}
