package pipe

import (
	"io"
	"net"
	"net/netip"
	"testing"

	"golang.org/x/net/nettest"
)

var here, there = netip.MustParseAddrPort("192.0.2.1:1"), netip.MustParseAddrPort("192.0.2.2:2")

func TestStreamIsAConn(t *testing.T) {
	nettest.TestConn(t, func() (net.Conn, net.Conn, func(), error) {
		a, b := Stream(here, there)
		return a, b, func() { a.Close(); b.Close() }, nil
	})
}

func TestDatagramsKeepTheirBounds(t *testing.T) {
	a, b := Datagram(here, there)
	for _, text := range []string{"one", "cut short", "three"} {
		_, _ = io.WriteString(a, text)
	}
	for _, want := range []string{"one", "cut s", "three"} {
		buffer := make([]byte, 5)
		if n, err := b.Read(buffer); string(buffer[:n]) != want {
			t.Errorf("read %q, want %q: %v", buffer[:n], want, err)
		}
	}
}

func TestJoinPassesAHalfCloseOn(t *testing.T) {
	client, near := Stream(here, there)
	far, server := Stream(here, there)
	go Join(near, far)
	go func() {
		question, _ := io.ReadAll(server)
		_, _ = server.Write(append(question, '!'))
		server.Close()
	}()
	_, _ = io.WriteString(client, "all")
	_ = client.CloseWrite()
	if answer, err := io.ReadAll(client); string(answer) != "all!" {
		t.Errorf("got %q: %v", answer, err)
	}
}

func TestJoinDeliversTheLastWordsOfAPeerThatHasClosed(t *testing.T) {
	// More than the client's end holds, so that some still waits when its write fails.
	words := make([]byte, 3*window)
	for range 100 {
		client, near := Stream(here, there)
		far, server := Stream(here, there)
		_, _ = server.Write(words)
		server.Close()
		_, _ = io.WriteString(client, "too late")
		go Join(near, far)
		if got, err := io.ReadAll(client); len(got) != len(words) {
			t.Fatalf("got %d of %d bytes: %v", len(got), len(words), err)
		}
	}
}
