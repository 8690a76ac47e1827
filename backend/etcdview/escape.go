package etcdview

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// escape writes any key as text that shows every byte, and that unescape reverses.
func escape(key []byte) string {
	text := make([]byte, 0, len(key))
	for len(key) > 0 {
		r, size := utf8.DecodeRune(key)
		switch {
		case r == '\\':
			text = append(text, `\\`...)
		case r != utf8.RuneError && strconv.IsPrint(r):
			text = append(text, key[:size]...)
		default:
			for _, b := range key[:size] {
				text = fmt.Appendf(text, `\x%02x`, b)
			}
		}
		key = key[size:]
	}
	return string(text)
}

func unescape(text string) ([]byte, error) {
	var key []byte
	for {
		plain, _, found := strings.Cut(text, `\`)
		if key = append(key, plain...); !found {
			return key, nil
		}
		b, multibyte, rest, err := strconv.UnquoteChar(text[len(plain):], 0)
		if err != nil || multibyte {
			return nil, fmt.Errorf(`in a key, write a backslash as \\ and any byte as \xNN, not %.6q`, text[len(plain):])
		}
		key, text = append(key, byte(b)), rest
	}
}
