package terminal

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"controlplane.example/playground/backend/wire"
)

const (
	// keptBytes is how much output a page that comes back is sure to get.
	keptBytes = 1 << 20
	// slack is how much more piles up before the oldest is dropped.
	slack = keptBytes / 4
	// keptSizes bounds the resizes that are remembered.
	keptSizes = 1000
)

var (
	modeSequence = regexp.MustCompile(`\x1b\[\?([\d;]+)([hl])`)
	// lastingModes are those that a program sets once and relies on: cursor keys,
	// wrapping, the cursor, the second screen, mouse and focus reports, bracketed paste.
	lastingModes = []int{1, 7, 25, 47, 1000, 1002, 1003, 1004, 1006, 1047, 1049, 2004}
)

// scrollback is the end of a shell's output, with what it takes to draw it again.
// Offsets count from the shell's first byte.
type scrollback struct {
	start int64
	data  []byte
	// sizes is never empty, and its first holds at start.
	sizes []sizeFrom
	// modes is what the dropped output left set (h) or reset (l).
	modes map[int]byte
}

type sizeFrom struct {
	offset int64
	size   wire.Resize
}

func newScrollback(size wire.Resize) *scrollback {
	return &scrollback{sizes: []sizeFrom{{0, size}}, modes: map[int]byte{}}
}

func (s *scrollback) end() int64 { return s.start + int64(len(s.data)) }

func (s *scrollback) size() wire.Resize { return s.sizes[len(s.sizes)-1].size }

func (s *scrollback) resize(size wire.Resize) {
	if last := len(s.sizes) - 1; s.sizes[last].offset == s.end() {
		s.sizes = s.sizes[:last]
	} else if len(s.sizes) == keptSizes {
		s.sizes = s.sizes[1:]
	}
	s.sizes = append(s.sizes, sizeFrom{s.end(), size})
}

func (s *scrollback) write(output []byte) {
	s.data = append(s.data, output...)
	if len(s.data) <= keptBytes+slack {
		return
	}
	// No character or escape sequence is cut in two, if a line end or an escape is near.
	cut := len(s.data) - keptBytes
	if back := bytes.LastIndexAny(s.data[cut-slack/2:cut], "\n\x1b"); back >= 0 {
		cut += back - slack/2
	}
	for _, match := range modeSequence.FindAllSubmatch(s.data[:cut], -1) {
		for number := range strings.SplitSeq(string(match[1]), ";") {
			if mode, _ := strconv.Atoi(number); slices.Contains(lastingModes, mode) {
				s.modes[mode] = match[2][0]
			}
		}
	}
	s.start += int64(cut)
	s.data = s.data[:copy(s.data, s.data[cut:])]
	for len(s.sizes) > 1 && s.sizes[1].offset <= s.start {
		s.sizes = s.sizes[1:]
	}
}

// read returns a copy of at most limit bytes from an offset on, all written for one size.
func (s *scrollback) read(offset int64, limit int) (wire.TerminalNote, []byte) {
	note := wire.TerminalNote{Offset: min(max(offset, s.start), s.end()), Skipped: offset < s.start, Size: s.sizes[0].size}
	if note.Skipped {
		for _, mode := range slices.Sorted(maps.Keys(s.modes)) {
			if setAtFirst := mode == 7 || mode == 25; (s.modes[mode] == 'h') != setAtFirst {
				note.Modes += fmt.Sprintf("\x1b[?%d%c", mode, s.modes[mode])
			}
		}
	}
	until := min(s.end(), note.Offset+int64(limit))
	for _, change := range s.sizes[1:] {
		if change.offset > note.Offset {
			until = min(until, change.offset)
			break
		}
		note.Size = change.size
	}
	return note, bytes.Clone(s.data[note.Offset-s.start : until-s.start])
}
