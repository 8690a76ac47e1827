// Package link delays and cuts connections that are already open.
//
// A cut loses nothing and tells neither end, as with TCP across a broken cable: what
// was sent arrives if the link returns before the ends have given up.
package link

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"controlplane.example/playground/backend/podnet/pipe"
)

// inFlight is how many reads may be on their way before the sender has to wait.
const inFlight = 1024

// State is how a link carries bytes, the same in both directions.
type State struct {
	Cut bool
	// Delay is one way.
	Delay time.Duration
}

// Link returns its state, and a channel that closes when that may have changed.
type Link func() (State, <-chan struct{})

// arrive waits until what was sent at a time has crossed, or reports false.
func (l Link) arrive(ctx context.Context, sent time.Time) bool {
	for {
		state, changed := l()
		var due <-chan time.Time
		if left := time.Until(sent.Add(state.Delay)); !state.Cut && left <= 0 {
			return true
		} else if !state.Cut {
			due = time.After(left)
		}
		select {
		case <-due:
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// Join carries bytes both ways until either end has closed, and then closes both.
func (l Link) Join(ctx context.Context, a, b io.ReadWriteCloser) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	var carrying sync.WaitGroup
	carrying.Go(func() { l.carry(ctx, end, a, b) })
	carrying.Go(func() { l.carry(ctx, end, b, a) })
	<-ctx.Done()
	a.Close()
	b.Close()
	carrying.Wait()
}

func (l Link) carry(ctx context.Context, end func(), to io.Writer, from io.Reader) {
	type packet struct {
		sent time.Time
		data []byte
	}
	packets := make(chan packet, inFlight)
	var delivering sync.WaitGroup
	delivering.Go(func() {
		defer end()
		for p := range packets {
			if !l.arrive(ctx, p.sent) {
				return
			}
			if _, err := to.Write(p.data); err != nil {
				return
			}
		}
	})
	defer delivering.Wait()
	defer close(packets)
	for buffer := make([]byte, 16<<10); ctx.Err() == nil; {
		n, err := from.Read(buffer)
		if n > 0 {
			select {
			case packets <- packet{time.Now(), append([]byte(nil), buffer[:n]...)}:
			case <-ctx.Done():
			}
		}
		if err != nil {
			// A long cut must not keep every connection that was given up during it.
			if state, _ := l(); state.Cut {
				end()
			}
			return
		}
	}
}

// Tunnel has a proxy serve a CONNECT request across the link. The tunnel ends with ctx.
func (l Link) Tunnel(ctx context.Context, proxy http.Handler, w http.ResponseWriter, r *http.Request) {
	if l.arrive(r.Context(), time.Now()) {
		proxy.ServeHTTP(hijacker{w, func(a, b io.ReadWriteCloser) { l.Join(ctx, a, b) }}, r)
	}
}

type hijacker struct {
	http.ResponseWriter
	join func(a, b io.ReadWriteCloser)
}

func (h hijacker) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	client, buffered, err := http.NewResponseController(h.ResponseWriter).Hijack()
	if err != nil {
		return nil, nil, err
	}
	near, far := pipe.Stream(netip.AddrPort{}, netip.AddrPort{})
	go h.join(client, near)
	return far, buffered, nil
}
