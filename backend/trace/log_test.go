package trace

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"testing"

	"controlplane.example/playground/backend/wire"
)

func TestAReaderAtAnyPaceEndsWithTheLogsObjectsAndKnowsOfEachGap(t *testing.T) {
	const limit = 4000
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		log := newLog(limit)
		var cursor Cursor
		var seen uint64
		picture := map[string]*wire.Object{}
		read := func() {
			snapshot, entries, _ := log.Follow(&cursor)
			if snapshot != nil {
				if snapshot.Gap != (seen < log.seq) {
					t.Fatalf("seed %d: gap is %t after event %d of %d", seed, snapshot.Gap, seen, log.seq)
				}
				clear(picture)
				for _, object := range snapshot.Objects {
					picture[object.Key] = object
				}
				seen = log.seq
			}
			for _, raw := range entries {
				var entry wire.Entry
				text, _ := json.Marshal(raw)
				if err := json.Unmarshal(text, &entry); err != nil || entry.Event.Seq != seen+1 {
					t.Fatalf("seed %d: %s came after %d: %v", seed, text, seen, err)
				}
				seen++
				if picture[entry.Change.Key] = entry.Change.Object; entry.Change.Object == nil {
					delete(picture, entry.Change.Key)
				}
			}
		}
		read()
		for i := range 300 {
			change := &wire.Change{Key: fmt.Sprint(random.IntN(10))}
			if random.IntN(4) > 0 {
				change.Object = &wire.Object{Key: change.Key, Revision: int64(i)}
			}
			log.append(wire.Entry{Event: &wire.Event{}, Change: change})
			if random.IntN(100) == 0 {
				for _, change := range log.differences([]wire.Object{{Key: "restored"}}) {
					log.append(wire.Entry{Event: &wire.Event{}, Change: change})
				}
				if len(log.objects) != 1 {
					t.Fatalf("seed %d: a restore left %v", seed, log.objects)
				}
			}
			if random.Uint64N(1+seed%40) == 0 {
				read()
			}
			if log.size > limit {
				t.Fatalf("seed %d: the log holds %d bytes", seed, log.size)
			}
		}
		if read(); !reflect.DeepEqual(picture, log.objects) {
			t.Fatalf("seed %d: the reader has %v, the log %v", seed, picture, log.objects)
		}
	}
}

func TestUndoingThePastGivesEachEarlierState(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		log := newLog(1 << 20)
		var states []map[string]*wire.Object
		for i := range 1 + random.IntN(100) {
			states = append(states, maps.Clone(log.objects))
			change := &wire.Change{Key: fmt.Sprint(random.IntN(10))}
			if random.IntN(4) > 0 {
				change.Object = &wire.Object{Key: change.Key, Revision: int64(i)}
			}
			log.append(wire.Entry{Event: &wire.Event{Background: random.IntN(2) == 0}, Change: change})
		}
		var cursor Cursor
		log.Follow(&cursor)
		picture := maps.Clone(log.objects)
		for _, raw := range log.Past(&cursor) {
			var entry wire.Entry
			text, _ := json.Marshal(raw)
			if err := json.Unmarshal(text, &entry); err != nil || entry.Event != nil && entry.Event.Background {
				t.Fatalf("seed %d: %s: %v", seed, text, err)
			}
			undo := entry.Undo.Change
			if picture[undo.Key] = undo.Object; undo.Object == nil {
				delete(picture, undo.Key)
			}
			want := states[len(states)-1]
			if states = states[:len(states)-1]; !reflect.DeepEqual(picture, want) {
				t.Fatalf("seed %d: undoing gave %v, want %v", seed, picture, want)
			}
		}
		if len(states) > 0 || len(log.Past(&cursor)) > 0 {
			t.Fatalf("seed %d: %d states were not reached", seed, len(states))
		}
	}
}
