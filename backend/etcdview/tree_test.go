package etcdview

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"controlplane.example/playground/backend/wire"
)

func oddKey(random *rand.Rand) []byte {
	pieces := []string{"/", "/", "/", "a", "b", " ", `\`, `\x41`, "\x00", "\xff", "é", "\xc3", "\u202e", "\ufffd", "\n"}
	var key []byte
	for range 1 + random.IntN(7) {
		key = append(key, pieces[random.IntN(len(pieces))]...)
	}
	return key
}

func TestAnyKeyIsPrintableAndComesBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		key := oddKey(random)
		text := escape(key)
		if back, err := unescape(text); err != nil || !bytes.Equal(back, key) {
			t.Fatalf("%q became %q and then %q, %v", key, text, back, err)
		}
		if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) || r == '\ufffd' }) {
			t.Fatalf("%q is not printable", text)
		}
	}
	for _, bad := range []string{`a\`, `\xg0`, `\q`} {
		if key, err := unescape(bad); err == nil {
			t.Errorf("%s was read as %q", bad, key)
		}
	}
}

func TestEveryKeyIsInOneRowWhateverIsOpen(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 300 {
		var keys []string
		for range random.IntN(80) {
			keys = append(keys, escape(oddKey(random)))
		}
		var entries []entry
		open := map[string]int{}
		for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
			entries = append(entries, entry{key, 1 + random.Int64N(1000)})
			for i := range key {
				if key[i] == '/' && random.IntN(2) == 0 {
					open[key[:i+1]] = page
				}
			}
		}
		rest, path := entries, []string{}
		for _, row := range appendRows(nil, entries, "", 0, open) {
			if path = append(path[:row.Depth], row.Name); strings.Join(path, "") != row.Key {
				t.Fatalf("the names %q do not spell %q", path, row.Key)
			}
			inside := rest[:max(row.Keys, 1)]
			var latest int64
			for _, e := range inside {
				if latest = max(latest, e.revision); !strings.HasPrefix(e.key, row.Key) || (row.Keys == 0) != (e.key == row.Key) {
					t.Fatalf("%q is counted in the row %+v", e.key, row)
				}
			}
			if row.Revision != latest {
				t.Fatalf("the row %+v was last written at %d", row, latest)
			}
			if row.Keys == 0 || open[row.Key] == 0 {
				rest = rest[len(inside):]
			}
		}
		if len(rest) > 0 {
			t.Fatalf("%v are in no row", rest)
		}
	}
}

func TestLongListsComeInParts(t *testing.T) {
	var entries []entry
	for i := range 3 * maxRows {
		entries = append(entries, entry{fmt.Sprintf("/Many/%06d", i), 1})
	}
	for asked, listed := range map[int]int{1: page, 800: 800, 1 << 40: maxRows - 1} {
		rows := appendRows(nil, entries, "", 0, map[string]int{"/Many/": asked})
		if want := (wire.KeyRow{Key: "/Many/", Depth: 1, More: len(entries) - listed}); len(rows) != listed+2 || rows[len(rows)-1] != want {
			t.Errorf("asked for %d: %d rows end with %+v", asked, len(rows), rows[len(rows)-1])
		}
	}
	if rows, matches := search(entries, " /012  mANY ", 0); matches != 1000 || rows[0].Key != "/Many/012000" || rows[page].More != 1000-page {
		t.Errorf("%d matches, from %+v to %+v", matches, rows[0], rows[len(rows)-1])
	}
}
