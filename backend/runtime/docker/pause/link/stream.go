package link

import (
	"context"
	"errors"
	"io"
	"sync"
)

// window is how many frames of a stream may be unacknowledged. It lets one slow
// connection wait without holding up the pod's packets.
const window = 8

// Stream joins a connection at one end of a link to a connection at the other.
type Stream struct {
	ID uint64

	link    *Link
	open    context.Context
	close   context.CancelFunc
	inbox   chan frame
	unacked chan struct{}
}

// NewStream opens a stream, for the other end to take with [Link.Stream].
func (l *Link) NewStream() *Stream { return l.Stream(l.lastID.Add(1)) }

// Stream returns this end of a stream. The caller owes a Carry or a Reset.
func (l *Link) Stream(id uint64) *Stream {
	s := &Stream{ID: id, link: l, inbox: make(chan frame, window+1), unacked: make(chan struct{}, window)}
	s.open, s.close = context.WithCancel(l.open)
	l.streams.Store(id, s)
	context.AfterFunc(s.open, func() { l.streams.Delete(id) })
	return s
}

// Reset closes the connections at both ends.
func (s *Stream) Reset() {
	s.close()
	go s.link.send(frame{Kind: streamReset, ID: s.ID})
}

func (s *Stream) receive(f frame) {
	switch f.Kind {
	case streamReset:
		s.close()
	case streamAck:
		select {
		case <-s.unacked:
		default:
		}
	default:
		select {
		case s.inbox <- f:
		default:
			s.Reset()
		}
	}
}

// Carry copies both ways until both are done, and closes conn. It passes a
// half-close on, and makes one Write of each Read, so datagrams stay whole.
func (s *Stream) Carry(conn io.ReadWriteCloser) {
	defer s.close()
	context.AfterFunc(s.open, func() { _ = conn.Close() })
	var inward sync.WaitGroup
	inward.Go(func() { s.copyTo(conn) })
	s.copyFrom(conn)
	inward.Wait()
}

func (s *Stream) copyTo(conn io.Writer) {
	for {
		select {
		case <-s.open.Done():
			return
		case f := <-s.inbox:
			if f.Kind == streamEnd {
				if half, ok := conn.(interface{ CloseWrite() error }); ok {
					// If the peer has gone, reading from it tells.
					_ = half.CloseWrite()
				} else {
					s.Reset()
				}
				return
			}
			if _, err := conn.Write(f.Data); err != nil {
				s.Reset()
				return
			}
			s.link.send(frame{Kind: streamAck, ID: s.ID})
		}
	}
}

func (s *Stream) copyFrom(conn io.Reader) {
	for buffer := make([]byte, 64<<10); ; {
		n, err := conn.Read(buffer)
		if n > 0 {
			select {
			case s.unacked <- struct{}{}:
				s.link.send(frame{Kind: streamData, ID: s.ID, Data: buffer[:n]})
			case <-s.open.Done():
				return
			}
		}
		if errors.Is(err, io.EOF) {
			s.link.send(frame{Kind: streamEnd, ID: s.ID})
			return
		} else if err != nil {
			s.Reset()
			return
		}
	}
}
