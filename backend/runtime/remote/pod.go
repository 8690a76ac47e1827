package remote

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"syscall"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/remote/call"
)

type pod struct {
	link *link
	// call lasts as long as the pod.
	call *call.Call
	id   string
	ip   netip.Addr
}

func (n node) RunSandbox(ctx context.Context, spec runtime.SandboxSpec) (runtime.Sandbox, error) {
	l, err := n.connected()
	if err != nil {
		return nil, err
	}
	network := spec.Network
	spec.Network = nil
	c, answer, err := l.Begin(ctx, call.Request{Op: call.RunPod, Node: n.name, Pod: spec})
	if err != nil {
		return nil, err
	}
	l.networks.Store(answer.ID, network)
	return &pod{l, c, answer.ID, spec.IP}, nil
}

// answer lets a pod's packets, which end at the server, into the pod network.
func (l *link) answer(ctx context.Context, c *call.Call, r call.Request) {
	found, _ := l.networks.Load(r.ID)
	network, known := found.(runtime.Network)
	switch {
	case !known:
		c.Reply(call.Answer{}, syscall.ENETUNREACH)
	case r.Op == call.Ping:
		c.Reply(call.Answer{Echoed: network.Ping(r.Peer)}, nil)
	case r.Op == call.Dial:
		conn, err := network.Dial(ctx, r.Protocol, netip.AddrPortFrom(r.Peer, uint16(r.Port)))
		if c.Reply(call.Answer{}, err); err == nil {
			c.Carry(conn, r.Protocol)
		}
	}
}

func (p *pod) ID() string { return p.id }

func (p *pod) WriteVolume(ctx context.Context, volume string, files map[string]runtime.File) error {
	request := call.Request{Op: call.WriteVolume, ID: p.id, Name: volume}
	var content []byte
	for path, file := range files {
		request.Files = append(request.Files, call.File{Path: path, Mode: file.Mode, Size: len(file.Data)})
		content = append(content, file.Data...)
	}
	c, err := p.link.Open(ctx, request)
	if err != nil {
		return err
	}
	defer c.Close()
	// A refusal comes without the content having been read.
	go func() { _, _ = c.Writer(call.Data).Write(content) }()
	_, err = c.Await(ctx, nil)
	return err
}

func (p *pod) Dial(ctx context.Context, protocol runtime.Protocol, from netip.Addr, port int) (net.Conn, error) {
	request := call.Request{Op: call.Dial, ID: p.id, Protocol: protocol, Peer: from.Unmap(), Port: port}
	return p.link.Dial(ctx, request, netip.AddrPortFrom(from, 0), netip.AddrPortFrom(p.ip, uint16(port)))
}

func (p *pod) Remove(ctx context.Context) error {
	defer p.call.Close()
	p.link.networks.Delete(p.id)
	_ = p.call.Send(call.End, nil)
	_, err := p.call.Await(ctx, nil)
	return unlessGone(err)
}

// unlessGone drops the error of a removal whose call is over, since that removes as well.
func unlessGone(err error) error {
	if errors.Is(err, call.ErrEnded) || errors.Is(err, call.ErrClosed) {
		return nil
	}
	return err
}
