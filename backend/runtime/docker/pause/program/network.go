//go:build linux

package main

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"os"
	"slices"
	"syscall"
	"unsafe"

	"controlplane.example/playground/backend/runtime/docker/pause/link"
)

const device = "eth0"

func openTUN() (*os.File, error) {
	const path = "/dev/net/tun"
	fd, err := syscall.Open(path, syscall.O_RDWR|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	var ifreq [40]byte
	copy(ifreq[:], device)
	binary.NativeEndian.PutUint16(ifreq[syscall.IFNAMSIZ:], syscall.IFF_TUN|syscall.IFF_NO_PI)
	if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, uintptr(fd), syscall.TUNSETIFF, uintptr(unsafe.Pointer(&ifreq))); errno != 0 {
		return nil, os.NewSyscallError("ioctl", errno)
	}
	return os.NewFile(uintptr(fd), path), nil
}

// configure brings the device up with one address, and routes everything to it.
func configure(ip netip.Addr) error {
	eth, err := net.InterfaceByName(device)
	if err != nil {
		return err
	}
	fd, err := syscall.Socket(syscall.AF_NETLINK, syscall.SOCK_RAW|syscall.SOCK_CLOEXEC, syscall.NETLINK_ROUTE)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer func() { _ = syscall.Close(fd) }()
	index := uint32(eth.Index)
	return errors.Join(
		netlink(fd, syscall.RTM_SETLINK, syscall.IfInfomsg{Index: int32(index), Flags: syscall.IFF_UP, Change: syscall.IFF_UP},
			syscall.IFLA_MTU, uint32(link.MTU)),
		netlink(fd, syscall.RTM_NEWADDR, syscall.IfAddrmsg{Family: syscall.AF_INET, Prefixlen: 32, Index: index},
			syscall.IFA_LOCAL, ip.As4()),
		netlink(fd, syscall.RTM_NEWROUTE, syscall.RtMsg{
			Family: syscall.AF_INET, Table: syscall.RT_TABLE_MAIN, Protocol: syscall.RTPROT_BOOT,
			Scope: syscall.RT_SCOPE_LINK, Type: syscall.RTN_UNICAST,
		}, syscall.RTA_OIF, index),
	)
}

// netlink sends a message with one four-byte attribute, and reads the verdict.
func netlink(fd int, kind uint16, message any, attribute uint16, value any) error {
	body := encode(message, syscall.RtAttr{Len: syscall.SizeofRtAttr + 4, Type: attribute}, value)
	header := encode(syscall.NlMsghdr{
		Len: uint32(syscall.SizeofNlMsghdr + len(body)), Type: kind,
		Flags: syscall.NLM_F_REQUEST | syscall.NLM_F_ACK | syscall.NLM_F_CREATE,
	})
	if _, err := syscall.Write(fd, slices.Concat(header, body)); err != nil {
		return os.NewSyscallError("netlink", err)
	}
	verdict := make([]byte, 1024)
	if _, err := syscall.Read(fd, verdict); err != nil {
		return os.NewSyscallError("netlink", err)
	}
	if code := int32(binary.NativeEndian.Uint32(verdict[syscall.SizeofNlMsghdr:])); code != 0 {
		return os.NewSyscallError("netlink", syscall.Errno(-code))
	}
	return nil
}

func encode(values ...any) (data []byte) {
	for _, value := range values {
		// It fails only for a type with no fixed size.
		data, _ = binary.Append(data, binary.NativeEndian, value)
	}
	return data
}
