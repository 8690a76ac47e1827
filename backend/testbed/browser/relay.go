package browser

import (
	"context"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/testbed"
)

// Link is the state of the network between a browser and its playground.
type Link int

// The states of a relay.
const (
	Flowing Link = iota
	// Stalled passes nothing on to the browser, and keeps its connections.
	Stalled
	// Cut closes every connection, new ones too.
	Cut
)

// OpenThroughRelay is [OpenOf] over a loopback relay, whose state the test sets.
func OpenThroughRelay(t testing.TB, playground *testbed.Playground) (*Tab, *latest.Value[Link]) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var relays sync.WaitGroup
	t.Cleanup(func() {
		cancel()
		listener.Close()
		relays.Wait()
	})
	state, server := &latest.Value[Link]{}, strings.TrimPrefix(playground.URL, "http://")
	relays.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			relays.Go(func() { relay(ctx, conn, server, state) })
		}
	})
	// The server takes only its own port in Host, so the browser must not know of the relay.
	local := strings.NewReplacer("127.0.0.1", "localhost")
	p := openLink(t, local.Replace(playground.Link), chromedp.Flag("host-resolver-rules", fmt.Sprintf("MAP %s %s", local.Replace(server), listener.Addr())))
	p.relayed.Store(true)
	return p, state
}

func relay(ctx context.Context, page net.Conn, address string, state *latest.Value[Link]) {
	defer page.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		_, _ = io.Copy(server, page)
		cancel()
	}()
	go func() {
		_, _ = io.Copy(gated{ctx, page, state}, server)
		cancel()
	}()
	for link := range state.Follow(ctx) {
		if link == Cut {
			return
		}
	}
}

type gated struct {
	ctx   context.Context
	to    io.Writer
	state *latest.Value[Link]
}

func (g gated) Write(p []byte) (int, error) {
	for link := range g.state.Follow(g.ctx) {
		if link == Flowing {
			return g.to.Write(p)
		}
	}
	return 0, net.ErrClosed
}
