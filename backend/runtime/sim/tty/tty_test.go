package tty

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"controlplane.example/playground/backend/runtime/sim/proc"
)

// render returns the last row that is not empty, as a terminal would show it.
func render(screen string) string {
	rows := strings.Split(strings.TrimSuffix(screen, "\r\n$ "), "\r\n")
	var row []rune
	column := 0
	for _, r := range rows[len(rows)-1] {
		if r == '\b' {
			column--
			continue
		} else if column == len(row) {
			row = append(row, ' ')
		}
		row[column] = r
		column++
	}
	return strings.TrimRight(string(row), " ")
}

func TestEditing(t *testing.T) {
	const up, down, right, left = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D"
	for name, test := range map[string]struct{ keys, want string }{
		"backspace":         {"\x7flsé\x7f -l", "ls -l"},
		"insert":            {"ac" + left + "b" + right + right + "d", "abcd"},
		"application keys":  {"b\x1bODa", "ab"},
		"home and end":      {"b\x01a\x05c", "abc"},
		"delete":            {"abc\x1b[H\x1b[3~\x04", "c"},
		"kill to the start": {"abc" + left + "\x15", "c"},
		"kill to the end":   {"abc" + left + "\x0b", "ab"},
		"kill a word":       {"echo one two \x17x", "echo one x"},
		"history":           {"the first\rsecond\r" + up + up + up + down, "second"},
		"past the history":  {"first\r" + up + down + down + "new", "new"},
		"completion":        {"ec\t", "echo"},
		"unknown keys":      {"a\x1b[15~\x00\x1b[1;5Cb", "ab"},
		"long line":         {strings.Repeat("x", maxLine+10), strings.Repeat("x", maxLine)},
	} {
		t.Run(name, func(t *testing.T) {
			var screen bytes.Buffer
			terminal := New(proc.Instant(screen.Write), nil)
			if _, err := terminal.Type(t.Context(), []byte(test.keys+"\r\x04")); err != nil {
				t.Fatal(err)
			}
			var line string
			for buffer := make([]byte, 2*maxLine); ; {
				n, err := terminal.File.Prompt(t.Context(), "$ ", func(string) string { return "ho" }, buffer)
				if errors.Is(err, io.EOF) {
					break
				} else if err != nil {
					t.Fatal(err)
				}
				line = string(buffer[:n])
			}
			if shown := render(screen.String()); line != test.want+"\n" || shown != "$ "+test.want {
				t.Errorf("read %q and showed %q, want %q", line, shown, test.want)
			}
		})
	}
}
