// Package recording writes a sandbox's run as the data of a recording: the trace, and what the
// inspector says of the objects in it, without credentials or Secret data.
//
// It runs in the sandbox. The server puts the data into a page without reading it.
package recording

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"controlplane.example/playground/backend/archive"
	"controlplane.example/playground/backend/inspect"
	"controlplane.example/playground/backend/trace"
	"controlplane.example/playground/backend/wire"
)

// The trace may take a third of the room, and with the objects two thirds. The rest is for the
// part that crosses that line.
const traceThirds, objectThirds = 1, 2

// maxObjects bounds the time, since the relatives of each are searched for.
const maxObjects = 2000

// Run is what is recorded.
type Run struct {
	Log       *trace.Log
	Inspector *inspect.Inspector
	Around    inspect.Surroundings
	Status    wire.Status
	Profiles  map[string]wire.Profile
	// Credentials are withheld beside the values of Secrets. Paths maps those of this machine to
	// what stands in for them.
	Credentials []string
	Paths       map[string]string
}

// Pack returns the data, with the newest of the run if there is no room for all.
func Pack(ctx context.Context, run Run) ([]byte, error) {
	var cursor trace.Cursor
	snapshot, _, _ := run.Log.Follow(&cursor)
	// It is frozen after the snapshot, so it knows each Secret that the trace could quote.
	inspector := run.Inspector.Frozen()
	r := &recorder{censor: newCensor(inspector.Archive, run.Credentials, run.Paths), isWanted: map[string]bool{}}
	r.zip = gzip.NewWriter(&r.packed)

	head := wire.RecordingHead{Format: wire.RecordingFormat, Made: time.Now(), Status: run.Status, Queues: run.Around.Queues, Profiles: run.Profiles}
	// The meter shows only the present. The trace has the traffic's turns.
	head.Status.Traffic, head.Snapshot.Health = nil, snapshot.Health
	for _, object := range snapshot.Objects {
		head.Snapshot.Objects = append(head.Snapshot.Objects, *object)
	}
	r.censor.Value(&head)
	r.write(wire.RecordingPart{Head: &head})

	var end wire.RecordingEnd
	for past := run.Log.Past(&cursor); len(past) > 0 && r.err == nil; past = run.Log.Past(&cursor) {
		if r.isFull(traceThirds) {
			end.Omitted = append(end.Omitted, "the start of the run")
			break
		}
		r.writePast(past)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}

	for _, object := range snapshot.Objects {
		r.want(object.Key)
	}
	for _, profile := range run.Profiles {
		for _, lease := range profile.Leases {
			r.want(lease.Link.Key)
		}
	}
	for i := 0; i < len(r.wanted) && r.err == nil; i++ {
		if i == maxObjects || r.isFull(objectThirds) {
			end.Omitted = append(end.Omitted, fmt.Sprintf("the details of %d objects", len(r.wanted)-i))
			break
		}
		object, linked := inspector.Recorded(r.wanted[i], run.Around, r.censor)
		if r.want(linked...); len(object.Versions) > 0 {
			r.write(wire.RecordingPart{Object: &object})
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	r.write(wire.RecordingPart{End: &end})
	// Writing to a buffer cannot fail.
	_ = r.zip.Close()
	return r.packed.Bytes(), r.err
}

type recorder struct {
	censor   *censor
	zip      *gzip.Writer
	packed   bytes.Buffer
	unpacked int
	// err is the first failure, after which nothing is written.
	err error
	// wanted are the keys that a click can lead to, the latest written first. No other is recorded.
	wanted   []string
	isWanted map[string]bool
}

func (r *recorder) write(part wire.RecordingPart) {
	if r.err != nil {
		return
	}
	var line []byte
	line, r.err = json.Marshal(part)
	r.unpacked += len(line) + 1
	_, _ = r.zip.Write(append(line, '\n'))
}

func (r *recorder) isFull(thirds int) bool {
	return r.packed.Len() > wire.MaxRecording/3*thirds || r.unpacked > wire.MaxUnpacked/3*thirds
}

func (r *recorder) want(keys ...string) {
	for _, key := range keys {
		// An Event is held only as a remark on its object, where the censor knows whose it is.
		if key != "" && !r.isWanted[key] && !strings.HasPrefix(key, archive.Prefix+"events/") {
			r.wanted, r.isWanted[key] = append(r.wanted, key), true
		}
	}
}

func (r *recorder) writePast(encoded []trace.Entry) {
	var past []wire.Entry
	text, err := json.Marshal(encoded)
	if err == nil {
		err = json.Unmarshal(text, &past)
	}
	if err != nil {
		r.err = err
		return
	}
	for _, entry := range past {
		if entry.Change != nil {
			r.want(entry.Change.Key)
		}
		if e := entry.Event; e != nil {
			if r.censor.event(e); e.Store != nil {
				r.want(e.Store.Key)
			}
		}
	}
	r.censor.Value(&past)
	r.write(wire.RecordingPart{Past: past})
}
