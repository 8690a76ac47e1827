package hall

import (
	"slices"
	"time"
)

const (
	// crowdedIdle replaces Idle, for a seat whose page is closed, while others wait for room.
	crowdedIdle = time.Minute
	// queuePatience is how long a place in the queue is kept for a page that has closed.
	queuePatience = 30 * time.Second
	// slowStart is when a sandbox that is not ready stops counting as one that is starting.
	slowStart = 20 * time.Second
)

// Policy says how a hall shares its machine.
type Policy struct {
	// Capacity bounds the sandboxes that are awake, with the spares.
	Capacity int
	// Starts bounds those that are starting, since a crowd of them would all be late.
	Starts int
	Spares int
	// Idle is how long a sandbox stays awake after its learner's last action.
	Idle time.Duration
	// Limit, if set, makes seats temporary. Each is deleted this long after it got its sandbox,
	// and wherever another would go to sleep.
	Limit time.Duration
}

// standing is a room, as far as decisions go.
type standing struct {
	isSpare, isAwake, isStopping, isReady bool
	// isPresent is true while a page is open. isBusy is true while a lab is being set up.
	isPresent, isBusy bool
	// queued is zero outside the queue. left is when the last page closed.
	woke, queued, active, left, ends time.Time
}

// decisions holds indexes of rooms.
type decisions struct {
	wake, sleep, unqueue, remove []int
	newSpares                    int
}

// decide says what to do now. With canStart false, nothing is started.
func (p Policy) decide(rooms []standing, expected int, canStart bool, now time.Time) (d decisions) {
	var queue, spares, absent []int
	var awake, starting, leaving int
	retire := func(i int) {
		if rooms[i].isAwake {
			leaving++
		}
		if p.Limit > 0 || rooms[i].isSpare {
			d.remove = append(d.remove, i)
		} else {
			d.sleep = append(d.sleep, i)
		}
	}
	for i, r := range rooms {
		if r.isAwake {
			awake++
		}
		if r.isAwake && !r.isReady && !r.isStopping && now.Sub(r.woke) < slowStart {
			starting++
		}
		switch away := min(now.Sub(r.left), now.Sub(r.active)); {
		case r.isStopping:
			leaving++
		case r.isSpare:
			spares = append(spares, i)
		case !r.ends.IsZero() && !now.Before(r.ends):
			retire(i)
		case r.isAwake && r.isBusy:
		case r.isAwake && now.Sub(r.active) >= p.Idle:
			retire(i)
		case r.isAwake && !r.isPresent && away >= crowdedIdle:
			absent = append(absent, i)
		case r.isAwake:
		case !r.queued.IsZero() && (r.isPresent || away < queuePatience):
			queue = append(queue, i)
		case p.Limit > 0 && !r.isPresent && away >= crowdedIdle:
			retire(i)
		case !r.queued.IsZero():
			d.unqueue = append(d.unqueue, i)
		}
	}
	slices.SortStableFunc(queue, func(a, b int) int { return rooms[a].queued.Compare(rooms[b].queued) })
	slices.SortStableFunc(absent, func(a, b int) int { return rooms[a].active.Compare(rooms[b].active) })

	// Room is made first from spares, the newest first, and then from those who have been gone longest.
	wanted := max(p.Spares, expected)
	for len(spares) > 0 && (len(spares) > wanted || awake-leaving+len(queue) > p.Capacity) {
		retire(spares[len(spares)-1])
		spares = spares[:len(spares)-1]
	}
	for ; len(absent) > 0 && awake-leaving+len(queue) > p.Capacity; absent = absent[1:] {
		retire(absent[0])
	}
	if !canStart {
		return d
	}
	d.wake = queue[:max(0, min(len(queue), p.Capacity-awake, p.Starts-starting))]
	if len(queue) == 0 {
		// One start is left for whoever comes.
		d.newSpares = max(0, min(wanted-len(spares), p.Capacity-awake, max(1, p.Starts-1)-starting))
	}
	return d
}
