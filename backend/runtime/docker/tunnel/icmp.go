package tunnel

import (
	"errors"
	"slices"
	"syscall"

	"gvisor.dev/gvisor/pkg/buffer"
	"gvisor.dev/gvisor/pkg/tcpip"
	"gvisor.dev/gvisor/pkg/tcpip/checksum"
	"gvisor.dev/gvisor/pkg/tcpip/header"
	"gvisor.dev/gvisor/pkg/tcpip/stack"
)

// deliverICMP answers an echo itself, since the stack would answer for any address.
func (t *Tunnel) deliverICMP(ip header.IPv4) {
	message := header.ICMPv4(ip.Payload())
	switch {
	case len(message) < header.ICMPv4MinimumSize:
	case message.Type() == header.ICMPv4DstUnreachable:
		t.inject(ip)
	case message.Type() == header.ICMPv4Echo && t.network.Ping(address(ip.DestinationAddress())):
		message.SetType(header.ICMPv4EchoReply)
		t.sendICMP(ip.DestinationAddress(), message)
	}
}

// reject tells the pod why a packet went nowhere, as a router would. The pod's
// kernel finds the socket by the headers that the message quotes.
func (t *Tunnel) reject(ip header.IPv4, reason error) {
	quoted := ip[:int(ip.HeaderLength())+header.ICMPv4MinimumErrorPayloadSize]
	message := header.ICMPv4(slices.Concat(make([]byte, header.ICMPv4MinimumSize), quoted))
	message.SetType(header.ICMPv4DstUnreachable)
	switch {
	case errors.Is(reason, syscall.ECONNREFUSED):
		message.SetCode(header.ICMPv4PortUnreachable)
	case errors.Is(reason, syscall.ENETUNREACH):
		message.SetCode(header.ICMPv4NetUnreachable)
	default:
		message.SetCode(header.ICMPv4HostUnreachable)
	}
	t.sendICMP(ip.DestinationAddress(), message)
}

func (t *Tunnel) sendICMP(from tcpip.Address, message header.ICMPv4) {
	message.SetChecksum(0)
	message.SetChecksum(^checksum.Checksum(message, 0))
	ip := header.IPv4(slices.Concat(make([]byte, header.IPv4MinimumSize), message))
	ip.Encode(&header.IPv4Fields{
		TotalLength: uint16(len(ip)), TTL: 64, Protocol: uint8(header.ICMPv4ProtocolNumber),
		SrcAddr: from, DstAddr: t.pod,
	})
	ip.SetChecksum(^ip.CalculateChecksum())
	var packets stack.PacketBufferList
	packets.PushBack(stack.NewPacketBuffer(stack.PacketBufferOptions{Payload: buffer.MakeWithData(ip)}))
	// A full queue loses the message, as any network may.
	_, _ = t.device.WritePackets(packets)
	packets.DecRef()
}
