package trace

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

var epoch = time.Unix(1_800_000_000, 0)

// arrival is an observation reaching the recorder.
type arrival struct {
	at   time.Time
	take func(*sequencer, time.Time)
}

func record(at time.Time, r tap.Record) arrival {
	return arrival{at, func(s *sequencer, now time.Time) { s.observe(r, now) }}
}

func etcdCommit(at time.Time, key string, revision int64) arrival {
	c := commit{wire.Store{Key: key, Revision: revision}, &wire.Change{Key: key, Object: &wire.Object{Key: key, Revision: revision}}}
	return arrival{at, func(s *sequencer, now time.Time) { s.commit(c, now) }}
}

func request(at time.Time, user, subresource string, object wire.ObjectRef, revision int64, owners ...string) *tap.Request {
	return &tap.Request{
		ID: fmt.Sprint("r", revision), Received: at, User: user, Verb: "create", Subresource: subresource, Object: object, Owners: owners,
		Stages: []wire.Event{{Time: at, Stage: wire.StageStore, Outcome: wire.OutcomeOK, Store: &wire.Store{Key: object.UID, Revision: revision}}},
	}
}

// play feeds arrivals to a recorder on a made-up clock, and returns its log.
func play(t *testing.T, arrivals []arrival) (entries []wire.Entry) {
	slices.SortStableFunc(arrivals, func(a, b arrival) int { return a.at.Compare(b.at) })
	r := NewRecorder(func(*wire.Event) {})
	for now := epoch; len(arrivals) > 0 || !r.sequencer.empty(); now = now.Add(time.Millisecond) {
		for ; len(arrivals) > 0 && !arrivals[0].at.After(now); arrivals = arrivals[1:] {
			arrivals[0].take(&r.sequencer, now)
		}
		r.release(now)
	}
	text, _ := json.Marshal(r.Log.entries)
	if err := json.Unmarshal(text, &entries); err != nil {
		t.Fatal(err)
	}
	return entries
}

// Each pod is created, delivered, scheduled and bound. The API server's record of a
// write and etcd's arrive much later than its effects may.
func TestCausesPrecedeEffectsHoweverRecordsArrive(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		upTo := func(d time.Duration) time.Duration { return 1 + time.Duration(random.Int64N(int64(d))) }
		const pods = 12
		var arrivals []arrival
		var waiting []wire.ObjectRef
		created := map[string]int64{}
		now, watched, revision := epoch, epoch, int64(0)
		write := func(user, subresource string, pod wire.ObjectRef) {
			revision++
			now = now.Add(upTo(3 * time.Millisecond))
			// The watch on etcd keeps its order, and is late only in some runs.
			lags := []time.Duration{upTo(300 * time.Millisecond), upTo(settle / 2)}
			if seed%2 == 0 {
				slices.Reverse(lags)
			}
			if next := now.Add(lags[1]); next.After(watched) {
				watched = next
			}
			arrivals = append(arrivals, record(now.Add(lags[0]), tap.Record{Request: request(now, user, subresource, pod, revision)}), etcdCommit(watched, pod.UID, revision))
			now = now.Add(upTo(time.Millisecond))
			arrivals = append(arrivals, record(now.Add(upTo(settle/2)), tap.Record{Delivery: &tap.Delivery{Time: now, Revision: revision, User: "system:kube-scheduler"}}))
		}
		for len(created) < pods || len(waiting) > 0 {
			if len(created) < pods && (len(waiting) == 0 || random.IntN(2) == 0) {
				pod := wire.ObjectRef{Kind: "Pod", UID: fmt.Sprint("pod-", len(created))}
				write("learner", "", pod)
				created[pod.UID], waiting = revision, append(waiting, pod)
				continue
			}
			pod := waiting[0]
			waiting, now = waiting[1:], now.Add(upTo(time.Millisecond))
			arrivals = append(arrivals, record(now.Add(upTo(settle/2)), tap.Record{Action: &tap.Action{Revision: created[pod.UID], Event: wire.Event{
				Time: now, Stage: wire.StageSchedule, Actor: wire.ComponentScheduler, Object: &pod, Placement: &wire.Placement{},
			}}}))
			write("system:kube-scheduler", "binding", pod)
		}

		stories := map[string]string{}
		for _, entry := range play(t, arrivals) {
			e := entry.Event
			if e == nil || (e.Store != nil) != (entry.Change != nil) {
				t.Fatalf("seed %d: a commit and its change came apart: %+v", seed, entry)
			}
			stories[e.Object.UID] += fmt.Sprintf("%s<%s ", e.Stage, e.Cause)
		}
		for uid, revision := range created {
			if want := fmt.Sprintf("store< watch< schedule<r%[1]d store<r%[1]d watch<r%[1]d ", revision); stories[uid] != want {
				t.Fatalf("seed %d: %s went %q, want %q", seed, uid, stories[uid], want)
			}
		}
	}
}

func TestAHalfThatNeverComesHoldsNothingForEver(t *testing.T) {
	pod := wire.ObjectRef{Kind: "Pod", UID: "a"}
	var got []string
	for _, entry := range play(t, []arrival{
		etcdCommit(epoch, "by hand", 1),
		record(epoch, tap.Record{Request: request(epoch, "learner", "", pod, 2)}),
		etcdCommit(epoch.Add(2*patience), "a", 2),
	}) {
		if entry.Event == nil {
			got = append(got, "change to "+entry.Change.Key)
		} else {
			got = append(got, entry.Event.Actor+" stores "+entry.Event.Store.Key)
		}
	}
	if want := []string{"etcd stores by hand", "learner stores a", "change to a"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCausesOfAReplicaSetsWork(t *testing.T) {
	const controller, scheduler = "system:serviceaccount:kube-system:replicaset-controller", "system:kube-scheduler"
	set := wire.ObjectRef{Kind: "ReplicaSet", UID: "set"}
	pod := func(uid string) wire.ObjectRef { return wire.ObjectRef{Kind: "Pod", UID: uid} }
	transcript := []struct {
		user, subresource string
		object            wire.ObjectRef
		cause             string
	}{
		/* r1 */ {"learner", "", set, ""},
		/* r2 */ {controller, "", pod("a"), "r1"},
		/* r3 */ {scheduler, "binding", pod("a"), "r2"},
		/* r4 */ {"system:node:node-1", "status", pod("a"), "r3"},
		/* r5 */ {controller, "", pod("b"), "r1"}, // not its sibling's progress
		/* r6 */ {controller, "status", set, "r4"},
		/* r7 */ {"learner", "", pod("a"), ""},
		/* r8 */ {controller, "", pod("c"), "r7"}, // a replacement
	}
	var arrivals []arrival
	for i, line := range transcript {
		at, revision := epoch.Add(time.Duration(i)*time.Second), int64(i+1)
		var owners []string
		if line.object.Kind == "Pod" {
			owners = []string{"set"}
		}
		arrivals = append(arrivals, record(at, tap.Record{Request: request(at, line.user, line.subresource, line.object, revision, owners...)}), etcdCommit(at, line.object.UID, revision))
		for _, user := range []string{"system:kube-controller-manager", scheduler, "system:node:node-1"} {
			arrivals = append(arrivals, record(at, tap.Record{Delivery: &tap.Delivery{Time: at.Add(1), Revision: revision, User: user}}))
		}
	}
	entries := slices.DeleteFunc(play(t, arrivals), func(e wire.Entry) bool { return e.Event.Store == nil })
	for i, line := range transcript {
		if e := entries[i].Event; e.Cause != line.cause {
			t.Errorf("the cause of %s is %q, want %q", e.Request, e.Cause, line.cause)
		}
	}
}
