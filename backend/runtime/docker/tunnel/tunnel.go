// Package tunnel turns one pod's IP packets into connections of the pod network,
// and connections to the pod into packets, with gVisor's TCP/IP stack standing in
// for every address but the pod's own.
//
// It opens no socket: all that a pod can reach is its [runtime.Network]. Packets
// with another source than the pod's address are dropped, and so is all but IPv4
// TCP, UDP and ping. tcp.go, udp.go and icmp.go each take one of these from the pod.
package tunnel

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"sync"
	"syscall"

	"gvisor.dev/gvisor/pkg/buffer"
	"gvisor.dev/gvisor/pkg/tcpip"
	"gvisor.dev/gvisor/pkg/tcpip/adapters/gonet"
	"gvisor.dev/gvisor/pkg/tcpip/header"
	"gvisor.dev/gvisor/pkg/tcpip/link/channel"
	"gvisor.dev/gvisor/pkg/tcpip/network/ipv4"
	"gvisor.dev/gvisor/pkg/tcpip/stack"
	"gvisor.dev/gvisor/pkg/tcpip/transport/tcp"
	"gvisor.dev/gvisor/pkg/tcpip/transport/udp"

	"controlplane.example/playground/backend/runtime"
)

const (
	nic = 1
	// backlog is how many packets may wait for the pod before more are dropped.
	backlog = 1024
)

// Tunnel is the far end of one pod's network device.
type Tunnel struct {
	pod     tcpip.Address
	network runtime.Network
	stack   *stack.Stack
	device  *channel.Endpoint
	open    context.Context
	close   context.CancelFunc

	mu          sync.Mutex
	handshakes  map[stack.TransportEndpointID]chan *tcp.ForwarderRequest
	connections int
	flows       map[*flow]struct{}
}

// New returns a tunnel for the pod at an IPv4 address. The caller owes a Run.
func New(pod netip.Addr, network runtime.Network, mtu uint32) (*Tunnel, error) {
	t := &Tunnel{
		pod: tcpip.AddrFrom4(pod.As4()), network: network,
		device:     channel.New(backlog, mtu, ""),
		handshakes: map[stack.TransportEndpointID]chan *tcp.ForwarderRequest{},
		flows:      map[*flow]struct{}{},
		stack: stack.New(stack.Options{
			NetworkProtocols:   []stack.NetworkProtocolFactory{ipv4.NewProtocol},
			TransportProtocols: []stack.TransportProtocolFactory{tcp.NewProtocol, udp.NewProtocol},
		}),
	}
	t.open, t.close = context.WithCancel(context.Background())
	t.stack.SetTransportProtocolHandler(tcp.ProtocolNumber, tcp.NewForwarder(t.stack, 0, maxConnections, t.handOver).HandlePacket)
	t.stack.SetTransportProtocolHandler(udp.ProtocolNumber, t.openFlow)
	for _, err := range []tcpip.Error{
		t.stack.CreateNIC(nic, t.device),
		t.stack.SetPromiscuousMode(nic, true),
		t.stack.SetSpoofing(nic, true),
	} {
		if err != nil {
			t.stack.Destroy()
			return nil, errors.New(err.String())
		}
	}
	t.stack.SetRouteTable([]tcpip.Route{{Destination: header.IPv4EmptySubnet, NIC: nic}})
	return t, nil
}

// Run gives send the packets for the pod until ctx ends, and then breaks every
// connection. send must not keep a packet.
func (t *Tunnel) Run(ctx context.Context, send func(packet []byte)) {
	for {
		packet := t.device.ReadContext(ctx)
		if packet == nil {
			break
		}
		view := packet.ToView()
		packet.DecRef()
		send(view.AsSlice())
		view.Release()
	}
	t.close()
	t.stack.Destroy()
	t.device.Close()
}

// Deliver takes over a packet from the pod. It does not block.
func (t *Tunnel) Deliver(packet []byte) {
	ip := header.IPv4(packet)
	if !ip.IsValid(len(packet)) || ip.SourceAddress() != t.pod || !address(ip.DestinationAddress()).IsGlobalUnicast() {
		return
	}
	whole := !ip.More() && ip.FragmentOffset() == 0
	switch protocol := ip.TransportProtocol(); {
	case protocol == udp.ProtocolNumber:
		t.inject(ip)
	case protocol == tcp.ProtocolNumber && whole:
		t.deliverTCP(ip)
	case protocol == header.ICMPv4ProtocolNumber && whole:
		t.deliverICMP(ip)
	}
}

func (t *Tunnel) inject(ip header.IPv4) {
	packet := stack.NewPacketBuffer(stack.PacketBufferOptions{Payload: buffer.MakeWithData(ip)})
	t.device.InjectInbound(ipv4.ProtocolNumber, packet)
	packet.DecRef()
}

// Dial connects to a port of the pod from an IPv4 address other than the pod's own.
func (t *Tunnel) Dial(ctx context.Context, protocol runtime.Protocol, from netip.Addr, port uint16) (net.Conn, error) {
	local := tcpip.FullAddress{NIC: nic, Addr: tcpip.AddrFrom4(from.As4())}
	remote := tcpip.FullAddress{NIC: nic, Addr: t.pod, Port: port}
	if t.open.Err() != nil {
		return nil, syscall.EHOSTUNREACH
	}
	if protocol == runtime.UDP {
		conn, err := gonet.DialUDP(t.stack, &local, &remote, ipv4.ProtocolNumber)
		if err != nil {
			return nil, err
		}
		return conn, nil
	}
	conn, err := gonet.DialTCPWithBind(ctx, t.stack, local, remote, ipv4.ProtocolNumber)
	if err == nil {
		return conn, nil
	}
	// gonet keeps only the text of the stack's error.
	if strings.HasSuffix(err.Error(), new(tcpip.ErrConnectionRefused).String()) {
		err = syscall.ECONNREFUSED
	}
	return nil, err
}

func address(a tcpip.Address) netip.Addr { return netip.AddrFrom4(a.As4()) }

// destination is where the pod sent a packet. To the stack, that is the local end.
func destination(id stack.TransportEndpointID) netip.AddrPort {
	return netip.AddrPortFrom(address(id.LocalAddress), id.LocalPort)
}
