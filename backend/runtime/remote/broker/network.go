package broker

import (
	"context"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/remote/call"
)

// pingPatience is short, since the pod's other packets wait meanwhile.
const pingPatience = time.Second

// network is all that a pod can reach: its own sandbox's pod network. The server opens no socket for it.
type network struct {
	session *session
	ip      netip.Addr
	// pod is its ID, which is known before any container runs.
	pod atomic.Pointer[string]
}

func (n *network) Dial(ctx context.Context, protocol runtime.Protocol, to netip.AddrPort) (net.Conn, error) {
	id := n.pod.Load()
	if id == nil {
		return nil, syscall.ENETUNREACH
	}
	request := call.Request{Op: call.Dial, ID: *id, Protocol: protocol, Peer: to.Addr(), Port: int(to.Port())}
	conn, err := n.session.calls.Dial(ctx, request, netip.AddrPortFrom(n.ip, 0), to)
	if err == nil && protocol == runtime.UDP {
		n.session.flows.add(conn)
	}
	return conn, err
}

func (n *network) Ping(to netip.Addr) bool {
	id := n.pod.Load()
	if id == nil {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), pingPatience)
	defer cancel()
	answer, _ := n.session.calls.Ask(ctx, call.Request{Op: call.Ping, ID: *id, Peer: to})
	return answer.Echoed
}

// flows keeps the newest open, so that those of past DNS queries never take all connections.
type flows struct {
	mu     sync.Mutex
	newest [maxFlows]net.Conn
	oldest int
}

func (f *flows) add(conn net.Conn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if old := f.newest[f.oldest]; old != nil {
		_ = old.Close()
	}
	f.newest[f.oldest], f.oldest = conn, (f.oldest+1)%maxFlows
}

// dial connects the sandbox to one of its pods.
func (s *session) dial(ctx context.Context, c *call.Call, r call.Request) {
	p, err := s.pods.find("pod", r.ID)
	if err != nil {
		err = syscall.EHOSTUNREACH
	} else {
		err = checkDial(r)
	}
	var conn net.Conn
	if err == nil {
		conn, err = p.Dial(ctx, r.Protocol, r.Peer, r.Port)
	}
	if c.Reply(call.Answer{}, err); err == nil {
		c.Carry(conn, r.Protocol)
	}
}
