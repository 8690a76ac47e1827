package container

import (
	"testing"
	"testing/synctest"
	"time"

	"controlplane.example/playground/backend/launcher/inside"
)

func TestReserveStopsTheLargestWhileSpaceShrinks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const reserve = 1000 << 20
		var s space
		small, middle, large := &box{id: "small"}, &box{id: "middle"}, &box{id: "large"}
		used := map[*box]int64{small: 1, middle: 2, large: 3}
		for _, step := range []struct {
			what    string
			after   time.Duration
			of      *box
			freeMiB int64
			stops   *box
		}{
			{"there is room", 0, large, 2000, nil},
			{"there is still room", 0, middle, 1000, nil},
			{"the reserve is touched", 0, small, 999, large},
			{"its last writes show", settleFor / 2, small, 800, nil},
			{"the rest write as usual", time.Minute, small, 790, nil},
			{"someone goes on", time.Minute, small, 700, middle},
			{"room is made", time.Minute, small, 5000, nil},
			{"the reserve is touched again", 0, small, 999, small},
		} {
			time.Sleep(step.after)
			if got := s.note(step.of, inside.Reading{Used: used[step.of], Free: step.freeMiB << 20}, reserve); got != step.stops {
				t.Fatalf("when %s, the wrong sandbox is stopped: %+v", step.what, got)
			}
		}
	})
}
