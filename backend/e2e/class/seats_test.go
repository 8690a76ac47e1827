package class

import (
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

// keepAwake acts as a learner at work, until stop is called.
func keepAwake(t *testing.T, learner *testbed.Playground) (stop func()) {
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for ticks := time.Tick(200 * time.Millisecond); ; {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, learner.URL+"/api/wake", nil)
			request.Header.Set("Authorization", "Bearer "+learner.Token)
			if response, err := http.DefaultClient.Do(request); err == nil {
				response.Body.Close()
			}
			select {
			case <-ticks:
			case <-quit:
				return
			case <-t.Context().Done():
				return
			}
		}
	}()
	return func() {
		close(quit)
		<-done
	}
}

func TestAFullServerQueuesAndAnIdleSeatSleeps(t *testing.T) {
	t.Parallel()
	h := testbed.StartHall(t, filepath.Join(t.TempDir(), "data"), "--seats", "1", "--spares", "1", "--idle", "5s",
		"--lessons", filepath.Join(testbed.Root, "backend", "e2e", "course", "testdata"))
	class := h.NewClass(t, wire.ClassPlan{Name: "Small"})
	testbed.Hear(t, h.Socket(t, "/desk/api/watch"), func(d wire.Desk) bool { return d.Load.Spare == 1 })
	one := h.Join(t, class.Code, "One")
	stop := keepAwake(t, one)
	if load := h.Desk(t, "").Load; load.Awake != 1 || load.Spare != 0 {
		t.Errorf("the spare was not taken: %+v", load)
	}
	two := h.Join(t, class.Code, "Two")
	waiting := two.Socket(t, "/api/presence")
	testbed.Hear(t, waiting, func(p wire.Presence) bool { return p.Queue == 1 })
	one.Send(t, "/api/lab/start", wire.LabStart{ID: "drill", Confirm: true}, nil)
	taking := one.Socket(t, "/api/lab/watch")
	testbed.Hear(t, taking, func(s wire.LabState) bool { return s.Phase == wire.LabActive })
	one.Send(t, "/api/lab/answer", wire.LabMove{}, nil)
	one.Send(t, "/api/lab/next", wire.LabMove{}, nil)
	run(t, one, "kubectl create configmap mine; echo kept-$((6*7)) | tee note", "kept-42")
	two.AwaitPhase(t, wire.PhaseQueued)

	stop()
	testbed.Hear(t, waiting, func(p wire.Presence) bool { return p.Queue == 0 })
	one.AwaitPhase(t, wire.PhaseAsleep)
	keepAwake(t, one)
	one.AwaitPhase(t, wire.PhaseReady)
	run(t, one, "cat note; kubectl get configmap mine -o name; kubectl scale deployment web --replicas=2", `(?s)kept-42.*configmap/mine.*scaled`)
	testbed.Hear(t, taking, func(s wire.LabState) bool { return len(s.Steps) == 2 && s.Steps[1].Passed })
	if desk := h.Desk(t, class.Plan.ID); len(desk.Learners) != 2 || desk.Learners[1].Phase != wire.PhaseAsleep {
		t.Errorf("the desk shows %+v", desk.Learners)
	}
}
