package judge

import (
	"sort"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"controlplane.example/playground/backend/trace"
)

// keptEvents bounds the trace that expressions see.
const keptEvents = 10_000

// events is the trace without its bookkeeping, decoded only when it is asked for.
type events struct {
	log    *trace.Log
	cursor trace.Cursor
	// texts are not yet in decoded, which has one entry for each of numbers.
	texts   [][]byte
	decoded []any
	numbers []uint64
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
	for i, text := range e.texts {
		event := map[string]any{"verb": "", "subresource": "", "client": "", "message": "", "code": int64(0)}
		_ = kjson.Unmarshal(text, &event)
		event["object"] = withDefaults(event["object"], map[string]any{"kind": "", "namespace": "", "name": "", "uid": ""})
		e.decoded, e.numbers = append(e.decoded, event), append(e.numbers, e.last-uint64(len(e.texts)-1-i))
	}
	excess := max(0, len(e.decoded)-keptEvents)
	e.texts, e.decoded, e.numbers = nil, e.decoded[excess:], e.numbers[excess:]
	return e.decoded[sort.Search(len(e.numbers), func(i int) bool { return e.numbers[i] > count }):]
}
