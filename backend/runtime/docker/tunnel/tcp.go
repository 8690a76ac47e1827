package tunnel

import (
	"context"
	"errors"
	"net"
	"syscall"
	"time"

	"gvisor.dev/gvisor/pkg/tcpip/adapters/gonet"
	"gvisor.dev/gvisor/pkg/tcpip/header"
	"gvisor.dev/gvisor/pkg/tcpip/stack"
	"gvisor.dev/gvisor/pkg/tcpip/transport/tcp"
	"gvisor.dev/gvisor/pkg/waiter"

	"controlplane.example/playground/backend/podnet/pipe"
	"controlplane.example/playground/backend/runtime"
)

const (
	// maxConnections bounds those that one pod has made or is making. Beyond it, a
	// SYN is dropped.
	maxConnections = 1024
	// dialTimeout ends one attempt. The pod's next SYN starts another, which sees
	// the routes and policies of its own time.
	dialTimeout = 5 * time.Second
)

// deliverTCP holds a SYN back until the network has answered, so that the pod sees
// the same success, refusal or silence.
func (t *Tunnel) deliverTCP(ip header.IPv4) {
	segment := header.TCP(ip.Payload())
	if len(segment) < header.TCPMinimumSize {
		return
	}
	if segment.Flags()&(header.TCPFlagSyn|header.TCPFlagAck) != header.TCPFlagSyn {
		t.inject(ip)
		return
	}
	id := stack.TransportEndpointID{
		LocalAddress: ip.DestinationAddress(), LocalPort: segment.DestinationPort(),
		RemoteAddress: t.pod, RemotePort: segment.SourcePort(),
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.handshakes[id] != nil || t.connections >= maxConnections {
		return
	}
	handed := make(chan *tcp.ForwarderRequest)
	t.handshakes[id] = handed
	t.connections++
	go func() {
		near, far := t.connect(id, ip, handed)
		t.change(func() { delete(t.handshakes, id) })
		if near != nil {
			stop := context.AfterFunc(t.open, func() { _, _ = near.Close(), far.Close() })
			pipe.Join(near, far)
			stop()
		}
		t.change(func() { t.connections-- })
	}()
}

func (t *Tunnel) change(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f()
}

// connect returns the pod's connection and the network's, or neither.
func (t *Tunnel) connect(id stack.TransportEndpointID, syn header.IPv4, handed <-chan *tcp.ForwarderRequest) (near, far net.Conn) {
	ctx, cancel := context.WithTimeout(t.open, dialTimeout)
	defer cancel()
	far, err := t.network.Dial(ctx, runtime.TCP, destination(id))
	if err != nil && !errors.Is(err, syscall.ECONNREFUSED) {
		if ctx.Err() == nil {
			t.reject(syn, err)
		}
		return nil, nil
	}
	t.inject(syn)
	select {
	case request := <-handed:
		if err != nil {
			request.Complete(true)
			return nil, nil
		}
		var events waiter.Queue
		endpoint, failed := request.CreateEndpoint(&events)
		request.Complete(failed != nil)
		if failed == nil {
			return gonet.NewTCPConn(&events, endpoint), far
		}
	case <-time.After(time.Second):
		// The stack took the SYN for a damaged one, or for part of an old connection.
	}
	if err == nil {
		_ = far.Close()
	}
	return nil, nil
}

// handOver runs in a goroutine of the stack for each SYN that connect let through.
func (t *Tunnel) handOver(request *tcp.ForwarderRequest) {
	var handed chan *tcp.ForwarderRequest
	t.change(func() { handed = t.handshakes[request.ID()] })
	select {
	case handed <- request:
	case <-time.After(time.Second):
		request.Complete(false)
	}
}
