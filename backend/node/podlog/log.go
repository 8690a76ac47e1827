// Package podlog keeps container output on disk, within a fixed size.
//
// A [Series] is one container's last two runs, and a [Log] is one run. A log
// is at most two files: when the newer is full it replaces the older. Each
// line of a file is "TIME F text", or "TIME P text" for a piece of a longer line.
package podlog

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"
)

const (
	fileLimit     = 2 << 20
	lineLimit     = 16 << 10
	rotatedSuffix = ".1"
	// timeLayout has a fixed width, as in the output of kubectl logs --timestamps.
	timeLayout = "2006-01-02T15:04:05.000000000Z07:00"
)

// Log is the output of one run of a container. It is safe for concurrent use.
type Log struct {
	limit int64

	mu   sync.Mutex
	path string   // empty once the files are deleted
	file *os.File // nil once closed
	// Positions in all that was ever stored: the rotated file holds start to
	// split, and the newer one split to end.
	start, split, end int64
	unfinished        []byte
	mark              bookmark
	changed           chan struct{} // nil while no reader waits
}

// Write never fails, since a full disk must not end the container. Output that
// cannot be stored is lost.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	rest := append(l.unfinished, p...)
	for {
		line, after, whole := bytes.Cut(rest, []byte{'\n'})
		switch {
		case len(line) > lineLimit:
			l.store(now, 'P', line[:lineLimit])
			rest = rest[lineLimit:]
		case whole:
			l.store(now, 'F', line)
			rest = after
		default:
			l.unfinished = bytes.Clone(rest)
			l.wake()
			return len(p), nil
		}
	}
}

// Close stores an unfinished last line and lets followers end.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.unfinished) > 0 {
		l.store(time.Now(), 'P', l.unfinished)
		l.unfinished = nil
	}
	if l.file != nil {
		_ = l.file.Close()
		l.file = nil
	}
	l.wake()
}

func (l *Log) store(now time.Time, tag byte, text []byte) {
	if l.file == nil {
		return
	}
	entry := now.UTC().AppendFormat(make([]byte, 0, len(timeLayout)+len(text)+4), timeLayout)
	entry = append(append(append(entry, ' ', tag, ' '), text...), '\n')
	if l.end-l.split+int64(len(entry)) > l.limit && l.rotate() != nil {
		return
	}
	// Writing at a position lets the next entry cover a torn one.
	if _, err := l.file.WriteAt(entry, l.end-l.split); err == nil {
		l.end += int64(len(entry))
		l.wake()
	}
}

func (l *Log) rotate() error {
	if err := os.Rename(l.path, l.path+rotatedSuffix); err != nil {
		return err
	}
	file, err := createFile(l.path)
	if err != nil {
		l.start = l.split
		return errors.Join(err, os.Rename(l.path+rotatedSuffix, l.path))
	}
	_ = l.file.Close()
	l.file, l.start, l.split = file, l.split, l.end
	return nil
}

func (l *Log) wake() {
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

// remainder is what a log holds from some position on.
type remainder struct {
	entries []byte
	// unfinished is a line that has begun, and next the position that it will have.
	unfinished []byte
	next       int64
	// more closes when there is more. It is nil if there will be none.
	more <-chan struct{}
}

func (l *Log) since(position int64) (remainder, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.path == "" {
		return remainder{next: position}, nil
	}
	position = max(position, l.start)
	entries := make([]byte, l.end-position)
	older := max(l.split-position, 0)
	err := errors.Join(
		readAt(l.path+rotatedSuffix, entries[:older], position-l.start),
		readAt(l.path, entries[older:], position+older-l.split),
	)
	if l.file != nil && l.changed == nil {
		l.changed = make(chan struct{})
	}
	return remainder{entries, bytes.Clone(l.unfinished), l.end, l.changed}, err
}

// move renames the files of a closed log, or deletes them if path is empty.
func (l *Log) move(path string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var errs []error
	for _, suffix := range []string{"", rotatedSuffix} {
		var err error
		if path == "" {
			err = os.Remove(l.path + suffix)
		} else {
			err = os.Rename(l.path+suffix, path+suffix)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	l.path = path
	return errors.Join(errs...)
}

func createFile(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
}

func readAt(path string, into []byte, offset int64) error {
	if len(into) == 0 {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	_, err = io.ReadFull(io.NewSectionReader(file, offset, int64(len(into))), into)
	return err
}
