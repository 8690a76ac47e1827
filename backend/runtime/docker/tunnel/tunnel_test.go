package tunnel

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"gvisor.dev/gvisor/pkg/tcpip"
	"gvisor.dev/gvisor/pkg/tcpip/header"

	"controlplane.example/playground/backend/podnet/pipe"
	"controlplane.example/playground/backend/runtime"
)

var (
	pod  = netip.MustParseAddrPort("10.244.1.7:4000")
	peer = netip.MustParseAddrPort("10.244.2.9:53")
)

// bench is both sides of a tunnel. Its network has only peer.
type bench struct {
	*Tunnel
	toPod    chan header.IPv4
	dialed   chan netip.AddrPort
	accepted chan net.Conn
}

type benchNetwork struct{ *bench }

func (b benchNetwork) Dial(_ context.Context, _ runtime.Protocol, to netip.AddrPort) (net.Conn, error) {
	b.dialed <- to
	if to != peer {
		return nil, syscall.ECONNREFUSED
	}
	client, server := pipe.Datagram(pod, to)
	b.accepted <- server
	return client, nil
}

func (benchNetwork) Ping(netip.Addr) bool { return false }

func newBench(t *testing.T) *bench {
	b := &bench{toPod: make(chan header.IPv4, 1000), dialed: make(chan netip.AddrPort, 1000), accepted: make(chan net.Conn, 1000)}
	var err error
	if b.Tunnel, err = New(pod.Addr(), benchNetwork{b}, 1500); err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() { b.Run(t.Context(), func(packet []byte) { b.toPod <- slices.Clone(packet) }) })
	t.Cleanup(running.Wait)
	return b
}

func datagram(from, to netip.AddrPort, text string) []byte {
	ip := header.IPv4(append(make([]byte, header.IPv4MinimumSize+header.UDPMinimumSize), text...))
	ip.Encode(&header.IPv4Fields{
		TotalLength: uint16(len(ip)), TTL: 64, Protocol: uint8(header.UDPProtocolNumber),
		SrcAddr: tcpip.AddrFrom4(from.Addr().As4()), DstAddr: tcpip.AddrFrom4(to.Addr().As4()),
	})
	ip.SetChecksum(^ip.CalculateChecksum())
	header.UDP(ip.Payload()).Encode(&header.UDPFields{SrcPort: from.Port(), DstPort: to.Port(), Length: uint16(len(ip.Payload()))})
	return ip
}

func next[T any](t *testing.T, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(time.Minute):
		t.Fatal("nothing came")
	}
	return value
}

func read(conn net.Conn) string {
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	text := make([]byte, 100)
	n, err := conn.Read(text)
	if err != nil {
		return err.Error()
	}
	return string(text[:n])
}

func TestOnlyWellFormedPacketsFromThePodPass(t *testing.T) {
	b := newBench(t)
	b.Deliver(datagram(netip.MustParseAddrPort("10.244.1.8:4000"), peer, "forged"))
	for _, to := range []string{"127.0.0.1:53", "0.0.0.0:53", "224.0.0.1:53", "255.255.255.255:53"} {
		b.Deliver(datagram(pod, netip.MustParseAddrPort(to), "stray"))
	}
	for _, protocol := range []tcpip.TransportProtocolNumber{header.UDPProtocolNumber, header.TCPProtocolNumber, header.ICMPv4ProtocolNumber} {
		for size := range header.IPv4MinimumSize + header.UDPMinimumSize {
			short := header.IPv4(datagram(pod, peer, ""))
			short.SetTotalLength(uint16(size))
			short[9] = uint8(protocol)
			b.Deliver(short[:size])
		}
	}
	b.Deliver(datagram(pod, peer, "honest"))
	if got := read(next(t, b.accepted)); got != "honest" {
		t.Errorf("the peer read %q", got)
	}
	b.change(func() {
		if len(b.flows) != 1 || b.connections != 0 || len(b.dialed) != 1 {
			t.Errorf("%d flows, %d connections and %d dials", len(b.flows), b.connections, len(b.dialed))
		}
	})
}

func TestUDPToThePod(t *testing.T) {
	b := newBench(t)
	conn, err := b.Dial(t.Context(), runtime.UDP, peer.Addr(), pod.Port())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := conn.Write([]byte("question")); err != nil {
		t.Fatal(err)
	}
	ip := next(t, b.toPod)
	udp := header.UDP(ip.Payload())
	if address(ip.SourceAddress()) != peer.Addr() || udp.DestinationPort() != pod.Port() || string(udp.Payload()) != "question" {
		t.Fatalf("the pod got %q", ip)
	}
	for _, text := range []string{"one", "two"} {
		b.Deliver(datagram(pod, netip.AddrPortFrom(peer.Addr(), udp.SourcePort()), text))
	}
	if got := read(conn) + "," + read(conn); got != "one,two" {
		t.Errorf("the answers are %q", got)
	}
}

func TestClosedUDPPortIsReported(t *testing.T) {
	b := newBench(t)
	sent := datagram(pod, netip.AddrPortFrom(peer.Addr(), 54), "")
	b.Deliver(slices.Clone(sent))
	message := header.ICMPv4(next(t, b.toPod).Payload())
	if message.Type() != header.ICMPv4DstUnreachable || message.Code() != header.ICMPv4PortUnreachable || !slices.Equal(message.Payload(), sent) {
		t.Errorf("the pod got %x", message)
	}
}

func TestNewFlowEndsTheIdlest(t *testing.T) {
	b := newBench(t)
	var flows []net.Conn
	for port := range uint16(maxFlows + 1) {
		b.Deliver(datagram(netip.AddrPortFrom(pod.Addr(), 5000+port), peer, "query"))
		flows = append(flows, next(t, b.accepted))
		if got := read(flows[port]); got != "query" {
			t.Fatalf("flow %d read %q", port, got)
		}
	}
	if got := read(flows[0]); got != "EOF" {
		t.Errorf("the first flow read %q", got)
	}
}
