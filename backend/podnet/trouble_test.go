package podnet

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"controlplane.example/playground/backend/runtime"
)

// echoingNodes returns two nodes, of which the second echoes on a port.
func echoingNodes(t *testing.T) (n *Network, client netip.Addr, server netip.AddrPort) {
	n, client, server = New(), netip.MustParseAddr("10.0.0.21"), netip.MustParseAddrPort("10.0.0.22:7")
	t.Cleanup(n.AddNode(Node{Name: "client", Address: client}))
	t.Cleanup(n.AddNode(Node{Name: "server", Address: server.Addr()}))
	listener := n.Listen(server)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { _, _ = io.Copy(conn, conn) }()
		}
	}()
	return n, client, server
}

func dialWithin(t *testing.T, n *Network, from netip.Addr, to netip.AddrPort, patience time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	conn, err := n.Dial(ctx, from, runtime.TCP, to)
	if err == nil {
		t.Cleanup(func() { _ = conn.Close() })
	}
	return conn, err
}

func echo(conn net.Conn) error {
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_, err := conn.Write([]byte{1})
	if err == nil {
		_, err = conn.Read(make([]byte, 1))
	}
	return err
}

func TestACutHoldsOpenConnectionsAndAFullTableDoesNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, client, server := echoingNodes(t)
		open, err := dialWithin(t, n, client, server, time.Second)
		if err != nil {
			t.Fatal(err)
		}
		for _, troubled := range []netip.Addr{client, server.Addr()} {
			for troubles, want := range map[Troubles]error{{Cut: true}: os.ErrDeadlineExceeded, {Drops: 1}: nil} {
				n.SetTroubles(troubled, troubles)
				if err := echo(open); !errors.Is(err, want) {
					t.Errorf("%+v on %s: the open connection gives %v, want %v", troubles, troubled, err, want)
				}
				if _, err := dialWithin(t, n, client, server, time.Minute); !errors.Is(err, context.DeadlineExceeded) {
					t.Errorf("%+v on %s: a new connection gives %v", troubles, troubled, err)
				}
				time.AfterFunc(2*time.Second, func() { n.SetTroubles(troubled, Troubles{}) })
				if _, err := dialWithin(t, n, client, server, time.Minute); errors.Join(err, echo(open)) != nil {
					t.Errorf("%+v on %s: the connections do not recover: %v", troubles, troubled, err)
				}
			}
		}
	})
}

func TestANodeThatIsCutOffReachesItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, client, server := echoingNodes(t)
		n.SetTroubles(server.Addr(), Troubles{Cut: true})
		if conn, err := dialWithin(t, n, server.Addr(), server, time.Second); err != nil || echo(conn) != nil {
			t.Errorf("no echo: %v", err)
		}
		if n.ping(client, server.Addr()) || !n.ping(server.Addr(), server.Addr()) {
			t.Error("want it to answer its own ping alone")
		}
	})
}

func TestASlowSyncShowsWhileItLasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, node, _ := echoingNodes(t)
		n.SetTroubles(node, Troubles{SyncTime: time.Minute})
		for _, want := range []time.Duration{40 * time.Second, time.Minute} {
			if <-time.After(40 * time.Second); n.ProxySyncTime(node) != want {
				t.Errorf("the sync time is %s, want %s", n.ProxySyncTime(node), want)
			}
		}
		if n.SetTroubles(node, Troubles{}); n.ProxySyncTime(node) != 0 {
			t.Errorf("after healing the sync time is %s", n.ProxySyncTime(node))
		}
	})
}
