package hall

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

func randomRooms(random *rand.Rand, p Policy) (rooms []standing) {
	ago := func() time.Time { return noon.Add(-time.Duration(random.IntN(200)) * time.Second) }
	coin := func() bool { return random.IntN(2) == 0 }
	awake := 0
	for range random.IntN(14) {
		r := standing{isAwake: awake < p.Capacity && coin(), isPresent: coin(), woke: ago(), active: ago(), left: ago()}
		if r.isAwake {
			awake++
			r.isSpare, r.isReady, r.isBusy, r.isStopping = random.IntN(4) == 0, coin(), random.IntN(6) == 0, random.IntN(6) == 0
		} else if coin() {
			r.queued = ago()
		}
		rooms = append(rooms, r)
	}
	return rooms
}

func TestDecisionsKeepTheirPromises(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 1))
	for round := range 20_000 {
		p := Policy{Capacity: 1 + random.IntN(6), Starts: 1 + random.IntN(3), Spares: random.IntN(3), Idle: 150 * time.Second}
		rooms := randomRooms(random, p)
		d := p.decide(rooms, random.IntN(4), true, noon)
		fail := func(promise string) { t.Fatalf("round %d: %s\n%+v\n%+v\n%+v", round, promise, p, rooms, d) }
		awake := len(d.wake) + d.newSpares
		for i, r := range rooms {
			if r.isAwake {
				awake++
			}
			isWaiting := !r.queued.IsZero() && !slices.Contains(d.wake, i) && !slices.Contains(d.unqueue, i)
			switch {
			case slices.Contains(d.remove, i) && !r.isSpare:
				fail("a class's seat is never deleted")
			case slices.Contains(d.sleep, i) && (r.isBusy || r.isPresent && noon.Sub(r.active) < p.Idle):
				fail("nobody at work is put to sleep")
			case slices.Contains(d.unqueue, i) && r.isPresent:
				fail("nobody who waits loses their place")
			case isWaiting && d.newSpares > 0:
				fail("people come before spares")
			case isWaiting && slices.ContainsFunc(d.wake, func(woken int) bool { return rooms[woken].queued.After(r.queued) }):
				fail("the queue is served in order")
			}
		}
		if awake > p.Capacity || len(d.wake)+d.newSpares > p.Starts {
			fail("the capacity and the starts are bounded")
		}
	}
}

func TestRoomIsMadeForWhoeverWaits(t *testing.T) {
	p := Policy{Capacity: 3, Starts: 2, Spares: 1, Idle: time.Hour}
	working := standing{isAwake: true, isReady: true, isPresent: true, active: noon}
	gone := standing{isAwake: true, isReady: true, active: noon.Add(-5 * time.Minute)}
	spare, waiting := standing{isAwake: true, isReady: true, isSpare: true}, standing{isPresent: true, queued: noon, active: noon}
	if d := p.decide([]standing{working, gone, spare}, 0, true, noon); len(d.sleep)+len(d.remove) > 0 {
		t.Errorf("with no queue: %+v", d)
	}
	if d := p.decide([]standing{working, gone, spare, waiting}, 0, true, noon); len(d.sleep) > 0 || !slices.Equal(d.remove, []int{2}) {
		t.Errorf("with one waiting: %+v", d)
	}
	if d := p.decide([]standing{working, gone, spare, waiting, waiting, waiting}, 0, true, noon); !slices.Equal(d.sleep, []int{1}) {
		t.Errorf("with three waiting: %+v", d)
	}
	if d := p.decide([]standing{working, waiting}, 5, false, noon); len(d.wake)+d.newSpares > 0 {
		t.Errorf("with no engine: %+v", d)
	}
	p.Limit, working.ends = time.Hour, noon
	if d := p.decide([]standing{working}, 0, true, noon); !slices.Equal(d.remove, []int{0}) {
		t.Errorf("at the end of a demo: %+v", d)
	}
}
