package podlog

import (
	"bytes"
	"context"
	"io"
	"time"
)

// Query selects from a log. Its zero value is everything stored so far.
type Query struct {
	// Follow goes on until the log is closed.
	Follow bool
	// Tail, if set, is how many of the stored lines to start with.
	Tail       *int64
	Since      time.Time
	Timestamps bool
	// LimitBytes, if positive, cuts the output short, even within a line.
	LimitBytes int64
}

// Copy writes what q selects to w. A slow w never holds up the container: it
// misses what is rotated away in the meantime.
func (l *Log) Copy(ctx context.Context, w io.Writer, q Query) error {
	var position, written int64
	out := renderer{Query: q}
	for first := true; ; first = false {
		rest, err := l.since(position)
		if err != nil {
			return err
		}
		entries, more := rest.entries, rest.more
		if position = rest.next; q == (Query{}) {
			l.setMark(position)
		}
		if first && q.Tail != nil {
			entries = tail(entries, *q.Tail)
		}
		text := out.render(entries)
		if q.LimitBytes > 0 && written+int64(len(text)) >= q.LimitBytes {
			text, more = text[:q.LimitBytes-written], nil
		}
		written += int64(len(text))
		if _, err := w.Write(text); err != nil || more == nil || !q.Follow {
			return err
		}
		select {
		case <-more:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// tail returns the last n entries.
func tail(entries []byte, n int64) []byte {
	start := len(entries)
	for ; n > 0 && start > 0; n-- {
		start = bytes.LastIndexByte(entries[:start-1], '\n') + 1
	}
	return entries[start:]
}

// renderer turns entries back into the container's output.
type renderer struct {
	Query
	midLine bool
}

func (r *renderer) render(entries []byte) []byte {
	out := make([]byte, 0, len(entries))
	for entry := range bytes.Lines(entries) {
		stamp, rest, _ := bytes.Cut(entry, []byte{' '})
		tag, text, ok := bytes.Cut(rest, []byte{' '})
		if !ok {
			continue
		}
		if !r.Since.IsZero() {
			if at, err := time.Parse(timeLayout, string(stamp)); err != nil || at.Before(r.Since) {
				continue
			}
		}
		if r.Timestamps && !r.midLine {
			out = append(append(out, stamp...), ' ')
		}
		if r.midLine = string(tag) == "P"; r.midLine {
			text = bytes.TrimSuffix(text, []byte{'\n'})
		}
		out = append(out, text...)
	}
	return out
}
