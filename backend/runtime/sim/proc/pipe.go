package proc

import (
	"bytes"
	"context"
	"io"
	"sync"
	"syscall"
)

// pipeSize is how many unread bytes make a writer wait.
const pipeSize = 64 << 10

// Pipe returns the two ends of a pipe.
func Pipe() (r, w *File) {
	p := &pipe{}
	p.changed.L = &p.mu
	return &File{Read: p.read, Close: func() { p.change(func() { p.noReader = true }) }},
		&File{Write: p.write, Close: func() { p.change(func() { p.noWriter = true }) }}
}

type pipe struct {
	mu                 sync.Mutex
	changed            sync.Cond
	buffer             bytes.Buffer
	noReader, noWriter bool
}

func (p *pipe) change(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
	p.changed.Broadcast()
}

// await is called with the lock held.
func (p *pipe) await(ctx context.Context, ready func() bool) error {
	if !ready() {
		defer context.AfterFunc(ctx, func() { p.change(func() {}) })()
	}
	for !ready() {
		if err := ctx.Err(); err != nil {
			return err
		}
		p.changed.Wait()
	}
	return nil
}

func (p *pipe) read(ctx context.Context, data []byte) (n int, err error) {
	p.change(func() {
		if err = p.await(ctx, func() bool { return p.buffer.Len() > 0 || p.noWriter }); err == nil {
			n, err = p.buffer.Read(data)
		}
	})
	return n, err
}

func (p *pipe) write(ctx context.Context, data []byte) (n int, err error) {
	p.change(func() {
		if err = p.await(ctx, func() bool { return p.buffer.Len() < pipeSize || p.noReader }); p.noReader {
			err = syscall.EPIPE
		} else if err == nil {
			n, err = p.buffer.Write(data)
		}
	})
	return n, err
}

// Bind makes an ordinary reader or writer of a transfer, for use outside a process.
func Bind(ctx context.Context, transfer Transfer) io.ReadWriter { return bound{ctx, transfer} }

type bound struct {
	ctx      context.Context
	transfer Transfer
}

func (b bound) Read(p []byte) (int, error)  { return b.transfer(b.ctx, p) }
func (b bound) Write(p []byte) (int, error) { return b.transfer(b.ctx, p) }
