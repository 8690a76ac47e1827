package etcdview

import (
	"slices"
	"strings"

	"controlplane.example/playground/backend/wire"
)

const (
	// page is the least number of entries that an open folder lists.
	page = 200
	// maxRows bounds the keys and folders in one answer.
	maxRows = 20_000
)

// entry is a key, escaped, and the revision that last changed it.
type entry struct {
	key      string
	revision int64
}

func byKey(e entry, key string) int { return strings.Compare(e.key, key) }

// appendRows lists a folder, given its entries in order of key. A folder's name
// runs to the next slash after its first character, so "/registry/" is one.
func appendRows(rows []wire.KeyRow, entries []entry, folder string, depth int, open map[string]int) []wire.KeyRow {
	room, more := max(open[folder], page), 0
	for len(entries) > 0 {
		row := wire.KeyRow{Key: entries[0].key, Depth: depth}
		inside := entries[:1]
		// A key that ends at the slash is no folder. It sorts before the folder of that name.
		if slash := strings.IndexByte(row.Key[len(folder)+1:], '/'); slash >= 0 && len(folder)+slash+2 < len(row.Key) {
			row.Key = row.Key[:len(folder)+slash+2]
			if row.Keys = slices.IndexFunc(entries, func(e entry) bool { return !strings.HasPrefix(e.key, row.Key) }); row.Keys < 0 {
				row.Keys = len(entries)
			}
			inside = entries[:row.Keys]
		}
		entries = entries[len(inside):]
		if room--; room < 0 || len(rows) >= maxRows {
			more++
			continue
		}
		row.Name = row.Key[len(folder):]
		for _, e := range inside {
			row.Revision = max(row.Revision, e.revision)
		}
		rows = append(rows, row)
		if row.Keys > 0 && open[row.Key] > 0 {
			rows = appendRows(rows, inside, row.Key, depth+1, open)
		}
	}
	if more > 0 {
		rows = append(rows, wire.KeyRow{Key: folder, Depth: depth, More: more})
	}
	return rows
}

// search lists the first keys that hold every word, and counts all that do.
func search(entries []entry, text string, limit int) (rows []wire.KeyRow, matches int) {
	words := strings.Fields(strings.ToLower(text))
	for _, e := range entries {
		key := strings.ToLower(e.key)
		if slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(key, word) }) {
			continue
		}
		if matches++; matches <= min(max(limit, page), maxRows) {
			rows = append(rows, wire.KeyRow{Key: e.key, Name: e.key, Revision: e.revision})
		}
	}
	if matches > len(rows) {
		rows = append(rows, wire.KeyRow{More: matches - len(rows)})
	}
	return rows, matches
}
