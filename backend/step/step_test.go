package step

import (
	"slices"
	"testing"
	"time"

	"controlplane.example/playground/backend/tap"
)

func TestWritesAreReleasedOldestFirstAndForgottenWithTheirServer(t *testing.T) {
	var orders tap.StepOrders
	s, now := &Stepper{Order: func(o tap.StepOrders) { orders = o }}, time.Now()
	s.Set([]string{"kubelet"}, now)
	for _, id := range []string{"a", "b", "c"} {
		s.Observe("server-"+id, &tap.Hold{ID: id, User: "system:node:node-1"})
	}
	for _, id := range []string{"", ""} {
		if _, err := s.Release(id, now); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := s.Release("a", now); err == nil || !slices.Equal(orders.Release, []string{"a", "b"}) {
		t.Errorf("the orders release %v, and releasing one twice gave %v", orders.Release, err)
	}
	s.Observe("server-c", nil)
	if state, _ := s.State.Get(); state.Waiting != 0 {
		t.Errorf("a write outlived its server: %+v", state)
	}
}

func TestStepModeEndsOnlyWhenAbandoned(t *testing.T) {
	for name, c := range map[string]struct {
		pageOpen, holding bool
		after             time.Duration
		ends              bool
	}{
		"a reload":                  {false, true, unwatched - time.Second, false},
		"a closed page":             {false, false, unwatched + time.Second, true},
		"a long explanation":        {true, true, untouched - time.Second, false},
		"a page left open":          {true, true, untouched + time.Second, true},
		"a breakpoint that is idle": {true, false, 10 * untouched, false},
	} {
		var orders tap.StepOrders
		s, start := &Stepper{Order: func(o tap.StepOrders) { orders = o }}, time.Now()
		s.Set([]string{"kubelet"}, start)
		if c.holding {
			s.Observe("server", &tap.Hold{ID: "a", Since: start})
		}
		s.Check(c.pageOpen, start.Add(c.after))
		if state, _ := s.State.Get(); (len(orders.Hold) == 0) != c.ends || (state.Ended != "") != c.ends {
			t.Errorf("%s: the orders are %+v and the state %+v", name, orders, state)
		}
	}
}
