package terminal

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"controlplane.example/playground/backend/wire"
)

func TestAReaderGetsTheOutputAtItsSizeOrIsToldOfTheGap(t *testing.T) {
	gaps := 0
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := newScrollback(wire.Resize{Cols: 'a', Rows: 1})
		var whole []byte
		var offset int64
		for range 300 {
			switch random.IntN(4) {
			case 0:
				s.resize(wire.Resize{Cols: 'a' + uint16(random.IntN(26)), Rows: 1})
			case 1:
				note, output := s.read(offset, 1+random.IntN(wire.MaxTerminalFrame))
				if note.Skipped != (note.Offset != offset) || note.Skipped && int64(len(whole))-note.Offset < keptBytes {
					t.Fatalf("seed %d: asked for %d of %d, got %+v", seed, offset, len(whole), note)
				}
				if !bytes.HasPrefix(whole[note.Offset:], output) || len(bytes.Trim(output, string(rune(note.Size.Cols)))) > 0 {
					t.Fatalf("seed %d: wrong bytes for %+v", seed, note)
				}
				if note.Skipped {
					gaps++
				}
				offset = note.Offset + int64(len(output))
			default:
				// Each byte tells the width that it was written for.
				output := bytes.Repeat([]byte{byte(s.size().Cols)}, random.IntN(64<<10))
				s.write(output)
				whole = append(whole, output...)
			}
			if len(s.data) > keptBytes+slack {
				t.Fatalf("seed %d: %d bytes are kept", seed, len(s.data))
			}
		}
	}
	if gaps == 0 {
		t.Error("no reader fell behind")
	}
}

func TestDroppedOutputLeavesItsModesAndNoHalfSequence(t *testing.T) {
	s := newScrollback(wire.Resize{Cols: 80, Rows: 24})
	s.write([]byte("\x1b[?2004h\x1b[?1049;1h\x1b[?25l\x1b[?2004l\x1b[?9999h"))
	for range 3000 {
		s.write([]byte(strings.Repeat("\x1b[31mé€", 100)))
	}
	note, output := s.read(0, 10)
	if want := "\x1b[?1h\x1b[?25l\x1b[?1049h"; note.Modes != want || string(output) != "\x1b[31mé€" {
		t.Errorf("got modes %q and %q, want %q and a whole sequence", note.Modes, output, want)
	}
}
