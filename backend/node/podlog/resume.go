package podlog

import (
	"context"
	"io"
	"time"
)

// resumeWindow is how soon after reading a log a client is taken to continue it.
const resumeWindow = 5 * time.Second

// bookmark is where a reader of the whole log stopped.
type bookmark struct {
	position int64
	at       time.Time
}

// Resume returns, once, a function that writes all output from where a reader of
// the whole log has just stopped, until the log is closed. It is nil if there was
// no such reader.
//
// kubectl run and kubectl debug print the log and then attach. This gives them
// what a quick container wrote in between, and a prompt that ends no line.
func (l *Log) Resume() func(context.Context, io.Writer) error {
	l.mu.Lock()
	mark := l.mark
	l.mark = bookmark{}
	l.mu.Unlock()
	if time.Since(mark.at) > resumeWindow {
		return nil
	}
	return func(ctx context.Context, w io.Writer) error {
		// ahead is how much of the next line was written before it was stored.
		for position, ahead := mark.position, 0; ; {
			rest, err := l.since(position)
			if err != nil {
				return err
			}
			text := append(new(renderer).render(rest.entries), rest.unfinished...)
			if fresh := text[min(ahead, len(text)):]; len(fresh) > 0 {
				if _, err := w.Write(fresh); err != nil {
					return err
				}
			}
			if position, ahead = rest.next, len(rest.unfinished); rest.more == nil {
				return nil
			}
			select {
			case <-rest.more:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

func (l *Log) setMark(position int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.mark = bookmark{position, time.Now()}
}
