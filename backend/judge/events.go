package judge

import (
	kjson "k8s.io/apimachinery/pkg/util/json"

	"controlplane.example/playground/backend/trace"
)

// keptEvents bounds the trace that expressions see.
const keptEvents = 10_000

// events is the trace without its bookkeeping, decoded only when it is asked for.
type events struct {
	log    *trace.Log
	cursor trace.Cursor
	// texts follow decoded, and together they are the latest events.
	texts   [][]byte
	decoded []any
	// last counts the events so far.
	last uint64
}

func (e *events) catchUp() {
	for entries, _ := e.log.Read(&e.cursor); len(entries) > 0; entries, _ = e.log.Read(&e.cursor) {
		for _, entry := range entries {
			if entry.Event != nil && !entry.IsBackground() {
				e.texts = append(e.texts, entry.Event)
				e.last++
			}
		}
	}
	e.texts = e.texts[max(0, len(e.texts)-keptEvents):]
}

// after returns the events that followed the first count.
func (e *events) after(count uint64) []any {
	e.catchUp()
	for _, text := range e.texts {
		event := map[string]any{"verb": "", "subresource": "", "client": "", "message": "", "code": int64(0)}
		_ = kjson.Unmarshal(text, &event)
		event["object"] = withDefaults(event["object"], map[string]any{"kind": "", "namespace": "", "name": "", "uid": ""})
		e.decoded = append(e.decoded, event)
	}
	e.texts, e.decoded = nil, e.decoded[max(0, len(e.decoded)-keptEvents):]
	return e.decoded[max(0, len(e.decoded)-int(e.last-count)):]
}
