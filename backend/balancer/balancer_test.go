package balancer

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"
)

// named answers each connection with its one-letter name, and keeps it open.
func named(name string) Backend {
	return Backend{Name: name, Dial: func(context.Context) (net.Conn, error) {
		near, far := net.Pipe()
		go func() { _, _ = io.WriteString(far, name) }()
		return near, nil
	}}
}

func TestClientsGoToWhoeverIsUpAndLeaveOneThatFalls(t *testing.T) {
	b := New(0, 0, named("a"), named("b"))
	clients := map[string]net.Conn{}
	expect := func(wanted ...string) {
		t.Helper()
		reached := map[string]bool{}
		for range 4 {
			client, front := net.Pipe()
			go b.carry(t.Context(), front)
			name := make([]byte, 1)
			if _, err := client.Read(name); err != nil {
				t.Fatal(err)
			}
			reached[string(name)], clients[string(name)] = true, client
		}
		for _, name := range wanted {
			if !reached[name] || len(reached) != len(wanted) {
				t.Fatalf("reached %v, not %v", reached, wanted)
			}
		}
	}
	first, second := b.backends[0], b.backends[1]
	expect("a", "b")
	b.record(second, true)
	expect("b")
	b.record(first, true)
	b.record(second, false)
	expect("a", "b")
	b.record(second, false)
	if _, err := clients["b"].Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("the fallen backend's client got %v", err)
	}
	expect("a")
	first.Dial = func(context.Context) (net.Conn, error) { return nil, errors.New("refused") }
	expect("b")
}
