//go:build linux

// Command program is the first process of a Docker pod. It speaks package link on
// its standard streams, and exits when its standard input ends.
package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"

	"controlplane.example/playground/backend/runtime/docker/pause/link"
)

func main() {
	if err := run(); !errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	// In a shared process namespace this is process 1. Orphans are reaped because
	// SIGCHLD is ignored, and no sibling may trace it or look through its /proc entry.
	signal.Ignore(syscall.SIGCHLD, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT)
	if _, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_DUMPABLE, 0, 0); errno != 0 {
		return os.NewSyscallError("prctl", errno)
	}
	syscall.Umask(0)
	own, err := os.OpenRoot(link.OwnDir)
	if err != nil {
		return err
	}
	tun, err := openTUN()
	if err != nil {
		return fmt.Errorf("cannot make the pod's network device: %w", err)
	}
	p := &pod{link: link.New(os.Stdout), tun: tun, files: files{own: own}}
	return p.link.Serve(os.Stdin, func(packet []byte) { _, _ = tun.Write(packet) }, p.answer)
}

type pod struct {
	link  *link.Link
	tun   *os.File
	files files
}

func (p *pod) answer(r link.Request) ([]byte, error) {
	if r.Dial != nil {
		return nil, p.dial(*r.Dial)
	}
	p.files.Lock()
	defer p.files.Unlock()
	switch {
	case r.Setup != nil:
		if err := configure(r.Setup.IP); err != nil {
			return nil, fmt.Errorf("cannot give the pod its address: %w", err)
		}
		go p.forward()
		return nil, p.files.setup(*r.Setup)
	case r.Project != nil:
		return nil, p.files.project(*r.Project)
	case r.Place != nil:
		return nil, p.files.place(*r.Place)
	case r.MakeSubPath != nil:
		return nil, makeSubPath(*r.MakeSubPath)
	case r.Tail != "":
		return p.files.tail(r.Tail)
	case r.Discard != "":
		return nil, p.files.own.RemoveAll(r.Discard)
	}
	return nil, errors.New("empty request")
}

func (p *pod) forward() {
	for packet := make([]byte, link.MTU); ; {
		n, err := p.tun.Read(packet)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		p.link.SendPacket(packet[:n])
	}
}

func (p *pod) dial(d link.Dial) error {
	conn, err := net.Dial(d.Protocol, d.To.String())
	if err == nil {
		go p.link.Stream(d.Stream).Carry(conn)
	}
	return err
}
