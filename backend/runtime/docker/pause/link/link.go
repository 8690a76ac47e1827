// Package link is the protocol between the Docker runtime and a pod's pause
// program. One pair of byte streams carries IP packets both ways, the runtime's
// requests (request.go) and connections made inside the pod (stream.go).
//
// The two ends are always built from the same source, so there are no versions.
package link

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"syscall"
)

// ErrClosed means that the other end is gone.
var ErrClosed = errors.New("the pod's sandbox has stopped")

type kind uint8

const (
	packet kind = iota
	request
	reply
	streamData
	streamAck
	streamEnd
	streamReset
)

type frame struct {
	Kind    kind
	ID      uint64
	Data    []byte
	Request *Request
	Error   string
	// Refused stands for ECONNREFUSED, whose number differs between systems.
	Refused bool
}

// Link is one end. Its methods are safe for concurrent use.
type Link struct {
	open  context.Context
	close context.CancelFunc

	sending sync.Mutex
	out     *gob.Encoder

	lastID  atomic.Uint64
	calls   sync.Map // of chan frame, by ID
	streams sync.Map // of *Stream, by ID
}

// New returns an end that writes to w. It hears nothing until [Link.Serve] runs.
func New(w io.Writer) *Link {
	l := &Link{out: gob.NewEncoder(w)}
	l.open, l.close = context.WithCancel(context.Background())
	return l
}

// Serve reads r to its end, and then ends all calls and streams. deliver gets each
// packet and must not block. answer runs in a goroutine for each request, and is
// nil at the end that takes none.
func (l *Link) Serve(r io.Reader, deliver func(packet []byte), answer func(Request) ([]byte, error)) error {
	defer l.close()
	for in := gob.NewDecoder(r); ; {
		var f frame
		if err := in.Decode(&f); err != nil {
			return err
		}
		switch f.Kind {
		case packet:
			deliver(f.Data)
		case request:
			if answer != nil && f.Request != nil {
				go func() {
					data, err := answer(*f.Request)
					l.reply(f.ID, data, err)
				}()
			}
		case reply:
			if call, ok := l.calls.LoadAndDelete(f.ID); ok {
				call.(chan frame) <- f
			}
		default:
			if stream, ok := l.streams.Load(f.ID); ok {
				stream.(*Stream).receive(f)
			}
		}
	}
}

func (l *Link) reply(id uint64, data []byte, err error) {
	f := frame{Kind: reply, ID: id, Data: data}
	if err != nil {
		f.Error, f.Refused = err.Error(), errors.Is(err, syscall.ECONNREFUSED)
	}
	l.send(f)
}

func (l *Link) send(f frame) {
	l.sending.Lock()
	defer l.sending.Unlock()
	if l.out.Encode(f) != nil {
		l.close()
	}
}

// SendPacket blocks while the other end is behind.
func (l *Link) SendPacket(data []byte) { l.send(frame{Kind: packet, Data: data}) }

// Call sends a request and waits for its answer.
func (l *Link) Call(ctx context.Context, r Request) ([]byte, error) {
	id, answer := l.lastID.Add(1), make(chan frame, 1)
	l.calls.Store(id, answer)
	defer l.calls.Delete(id)
	// A frozen pod reads nothing, and must not hold the caller past its context.
	go l.send(frame{Kind: request, ID: id, Request: &r})
	select {
	case f := <-answer:
		if f.Refused {
			return nil, syscall.ECONNREFUSED
		} else if f.Error != "" {
			return nil, errors.New(f.Error)
		}
		return f.Data, nil
	case <-l.open.Done():
		return nil, ErrClosed
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
