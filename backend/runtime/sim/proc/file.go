package proc

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"sync/atomic"
	"syscall"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/sim/vfs"
)

// Transfer reads or writes, and gives up when ctx ends.
type Transfer func(ctx context.Context, p []byte) (int, error)

// File is an open file, pipe or terminal that processes share. Its maker holds it
// once, and it closes when the last holder lets go.
type File struct {
	// Read, Write and Close may be nil.
	Read, Write Transfer
	Close       func()
	// Prompt is set on a terminal alone. It is a Read that shows a prompt first, and
	// may ask complete what to add to the line so far.
	Prompt func(ctx context.Context, prompt string, complete func(line string) string, p []byte) (int, error)
	// Size is the last known size of a terminal.
	Size atomic.Pointer[runtime.TerminalSize]
	// Cost is how many times more than usual a write costs.
	Cost int
	// Regular is set on an ordinary file alone.
	Regular *vfs.File

	others atomic.Int32
}

// Retain adds a holder, and returns f. Like Release, it accepts a nil file.
func (f *File) Retain() *File {
	if f != nil {
		f.others.Add(1)
	}
	return f
}

// Release takes a holder away.
func (f *File) Release() {
	if f != nil && f.others.Add(-1) == -1 && f.Close != nil {
		f.Close()
	}
}

// IsTerminal accepts a nil file.
func (f *File) IsTerminal() bool { return f != nil && f.Prompt != nil }

// Files are open files by their descriptors.
type Files [10]*File

// Retain adds a holder to each file.
func (files *Files) Retain() {
	for _, f := range files {
		f.Retain()
	}
}

// Release takes a holder from each file.
func (files *Files) Release() {
	for _, f := range files {
		f.Release()
	}
}

// Instant adapts a Read or Write method that never waits for long.
func Instant(transfer func([]byte) (int, error)) Transfer {
	return func(_ context.Context, p []byte) (int, error) { return transfer(p) }
}

// Null returns an open /dev/null.
func Null() *File {
	return &File{Read: Instant(func([]byte) (int, error) { return 0, io.EOF }), Write: Instant(io.Discard.Write)}
}

// Devices maps each path that an image should make with [vfs.View.Mknod] to its device.
var Devices = map[string]string{
	"/dev/null": "null", "/dev/zero": "zero", "/dev/random": "random", "/dev/urandom": "random", "/dev/tty": "tty",
	"/dev/stdin": "0", "/dev/stdout": "1", "/dev/stderr": "2", "/proc/1/fd/1": "log", "/proc/1/fd/2": "log",
}

// Open opens a file or a device. The caller releases it.
func (p *Process) Open(name string, flag vfs.Flag) (*File, error) {
	f, err := p.FS.Open(name, flag, 0o666)
	if err != nil {
		return nil, err
	}
	device := f.Device()
	if device == "" {
		return &File{Read: Instant(f.Read), Write: Instant(f.Write), Close: func() { _ = f.Close() }, Regular: f}, nil
	}
	_ = f.Close()
	file := Null()
	switch device {
	case "zero":
		file.Read = Instant(vfs.Zeros{}.Read)
	case "random":
		file.Read = Instant(rand.Read)
	case "0", "1", "2":
		file = p.Files[device[0]-'0'].Retain()
	case "tty":
		file = p.Terminal.Retain()
	case "log":
		file = p.Log.Retain()
	}
	if file == nil {
		return nil, syscall.ENXIO
	}
	return file, nil
}

// Stream is a file as one process uses it: each transfer is charged to the process,
// and fails once it is killed. Any goroutine may use it.
type Stream struct {
	process *Process
	file    *File
}

// Stream does not hold the file.
func (p *Process) Stream(f *File) Stream { return Stream{p, f} }

// Stdin returns what is descriptor 0 now.
func (p *Process) Stdin() Stream { return p.Stream(p.Files[0]) }

// Stdout returns what is descriptor 1 now.
func (p *Process) Stdout() Stream { return p.Stream(p.Files[1]) }

// Stderr returns what is descriptor 2 now.
func (p *Process) Stderr() Stream { return p.Stream(p.Files[2]) }

func (s Stream) Read(p []byte) (int, error) {
	if s.file == nil || s.file.Read == nil {
		return 0, syscall.EBADF
	} else if err := s.process.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := s.file.Read(s.process.ctx, p)
	s.process.chargeBytes(callBytes + n)
	return n, err
}

// Write sends SIGPIPE if nobody reads any more.
func (s Stream) Write(p []byte) (written int, err error) {
	if s.file == nil || s.file.Write == nil {
		return 0, syscall.EBADF
	}
	for err = s.process.ctx.Err(); err == nil && written < len(p); {
		var n int
		n, err = s.file.Write(s.process.ctx, p[written:min(len(p), written+pipeSize/4)])
		written += n
		s.process.chargeBytes(callBytes + n + (n+64)*s.file.Cost)
		err = cmp.Or(err, s.process.ctx.Err())
	}
	if errors.Is(err, syscall.EPIPE) {
		s.process.Signal(syscall.SIGPIPE)
	}
	return written, err
}
