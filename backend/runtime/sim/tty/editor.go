package tty

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxLine    = 4096
	maxHistory = 100
)

// editor is the state of one line. It takes each character to be one column wide.
type editor struct {
	*Terminal
	ctx      context.Context
	prompt   string
	complete func(string) string
	line     []rune
	cursor   int
	recalled int
}

func (e *editor) edit() (string, error) {
	e.draw(e.ctx, e.prompt)
	for {
		key, err := e.key()
		if errors.Is(err, io.EOF) || key == "\x04" {
			if len(e.line) == 0 {
				return "", io.EOF
			} else if err != nil || e.prompt == "" {
				return string(e.line), nil
			}
		} else if err != nil {
			return "", err
		}
		before, after := e.line[:e.cursor], e.line[e.cursor:]
		switch key {
		case "\r", "\n":
			e.draw(e.ctx, "\n")
			if e.prompt != "" && len(e.line) > 0 {
				e.history = append(e.history[max(0, len(e.history)-maxHistory):], string(e.line))
			}
			return string(e.line) + "\n", nil
		case "\x7f", "\b":
			e.show(before[:max(0, len(before)-1)], after)
		case "\x04", "\x1b[3~":
			e.show(before, after[min(1, len(after)):])
		case "\x15":
			e.show(nil, after)
		case "\x0b":
			e.show(before, nil)
		case "\x17":
			text := strings.TrimRight(string(before), " ")
			e.show([]rune(text[:strings.LastIndexByte(text, ' ')+1]), after)
		case "\x01", "\x1b[H", "\x1b[1~":
			e.move(0)
		case "\x05", "\x1b[F", "\x1b[4~":
			e.move(len(e.line))
		case "\x02", "\x1b[D":
			e.move(max(0, e.cursor-1))
		case "\x06", "\x1b[C":
			e.move(min(len(e.line), e.cursor+1))
		case "\x10", "\x1b[A":
			e.recall(e.recalled - 1)
		case "\x0e", "\x1b[B":
			e.recall(e.recalled + 1)
		case "\x0c":
			e.draw(e.ctx, "\x1b[H\x1b[J"+e.prompt+string(e.line)+strings.Repeat("\b", len(after)))
		default:
			if key == "\t" && e.complete != nil {
				key = e.complete(string(before))
			}
			if (key >= " " || key == "\t") && len(e.line) < maxLine {
				e.show(slices.Concat(before, []rune(key)), after)
			}
		}
	}
}

// key returns one character, or one escape sequence.
func (e *editor) key() (string, error) {
	var key []byte
	for {
		var b [1]byte
		if _, err := e.keys.Read(e.ctx, b[:]); err != nil {
			return "", err
		}
		key = append(key, b[0])
		switch {
		case key[0] != '\x1b':
			if utf8.FullRune(key) {
				return string(key), nil
			}
		case len(key) == 2 && (b[0] == '[' || b[0] == 'O'):
			key[1] = '['
		case len(key) == 2 || len(key) > 16 || b[0] >= '@':
			return string(key), nil
		}
	}
}

func (e *editor) move(to int) { e.show(e.line[:to], e.line[to:]) }

func (e *editor) recall(i int) {
	if i >= 0 && i <= len(e.history) && e.prompt != "" {
		e.recalled = i
		e.show([]rune(append(slices.Clip(e.history), "")[i]), nil)
	}
}

// show changes the line to before and after the cursor, redrawing what differs.
func (e *editor) show(before, after []rune) {
	line := slices.Concat(before, after)
	same := 0
	for same < min(e.cursor, len(before)) && line[same] == e.line[same] {
		same++
	}
	blanks := max(0, len(e.line)-len(line))
	e.draw(e.ctx, strings.Repeat("\b", e.cursor-same)+string(line[same:])+strings.Repeat(" ", blanks)+strings.Repeat("\b", blanks+len(after)))
	e.line, e.cursor = line, len(before)
}
