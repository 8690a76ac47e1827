package tunnel

import (
	"context"
	"net"
	"slices"
	"time"

	"gvisor.dev/gvisor/pkg/tcpip/adapters/gonet"
	"gvisor.dev/gvisor/pkg/tcpip/header"
	"gvisor.dev/gvisor/pkg/tcpip/stack"
	"gvisor.dev/gvisor/pkg/tcpip/transport/udp"
	"gvisor.dev/gvisor/pkg/waiter"

	"controlplane.example/playground/backend/runtime"
)

const (
	// maxFlows bounds one pod's flows. A new one ends the longest idle, since every
	// DNS query is a flow and nothing says when it is over.
	maxFlows = 128
	// flowTimeout is Linux's own for an idle UDP flow.
	flowTimeout = 30 * time.Second
)

type flow struct {
	end  context.CancelFunc
	idle *time.Timer
	// used is guarded by the tunnel's lock.
	used time.Time
}

// openFlow takes the first datagram between two ports. It must not block.
func (t *Tunnel) openFlow(id stack.TransportEndpointID, packet *stack.PacketBuffer) bool {
	headers := slices.Concat(packet.NetworkHeader().Slice(), packet.TransportHeader().Slice())
	var events waiter.Queue
	endpoint, failed := udp.NewForwarderRequest(t.stack, id, packet).CreateEndpoint(&events)
	if failed != nil {
		return true
	}
	near := gonet.NewUDPConn(&events, endpoint)
	ctx, end := context.WithCancel(t.open)
	f := &flow{end: end, idle: time.AfterFunc(flowTimeout, end), used: time.Now()}
	t.admit(f)
	context.AfterFunc(ctx, func() {
		f.idle.Stop()
		_ = near.Close()
		t.change(func() { delete(t.flows, f) })
	})
	go t.runFlow(ctx, f, near, id, headers)
	return true
}

func (t *Tunnel) admit(f *flow) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.flows) >= maxFlows {
		var idlest *flow
		for other := range t.flows {
			if idlest == nil || other.used.Before(idlest.used) {
				idlest = other
			}
		}
		delete(t.flows, idlest)
		idlest.end()
	}
	t.flows[f] = struct{}{}
}

func (t *Tunnel) runFlow(ctx context.Context, f *flow, near net.Conn, id stack.TransportEndpointID, headers header.IPv4) {
	defer f.end()
	attempt, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	far, err := t.network.Dial(attempt, runtime.UDP, destination(id))
	if err != nil {
		if attempt.Err() == nil {
			t.reject(headers, err)
		}
		return
	}
	context.AfterFunc(ctx, func() { _ = far.Close() })
	go t.relay(f, near, far)
	t.relay(f, far, near)
}

func (t *Tunnel) relay(f *flow, to, from net.Conn) {
	defer f.end()
	for datagram := make([]byte, header.UDPMaximumPacketSize); ; {
		n, err := from.Read(datagram)
		if err == nil {
			_, err = to.Write(datagram[:n])
		}
		if err != nil {
			return
		}
		f.idle.Reset(flowTimeout)
		t.change(func() { f.used = time.Now() })
	}
}
