package dockertest

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"controlplane.example/playground/backend/podnet/pipe"

	"controlplane.example/playground/backend/testbed"
)

// Proxy stands between a client and the engine.
type Proxy struct {
	// Host is its address.
	Host string

	t              testing.TB
	socket         string
	network, where string
	cut            func()
}

// NewProxy returns a working proxy to [Host], which lasts until the test ends.
func NewProxy(t testing.TB) *Proxy {
	t.Helper()
	p := &Proxy{t: t}
	p.network, p.where, _ = strings.Cut(testbed.NeedDocker(t), "://")
	// The test's own directory may be too long a path for a socket.
	dir, err := os.MkdirTemp("", "engine-")
	must(t, err)
	p.socket = filepath.Join(dir, "docker.sock")
	p.Host = "unix://" + p.socket
	p.Restore()
	t.Cleanup(func() {
		p.Cut()
		must(t, os.RemoveAll(dir))
	})
	return p
}

// Cut breaks every connection, and takes no new one.
func (p *Proxy) Cut() { p.cut() }

// Restore takes connections again after Cut.
func (p *Proxy) Restore() {
	listener, err := net.Listen("unix", p.socket)
	must(p.t, err)
	working, end := context.WithCancel(context.Background())
	p.cut = func() {
		_ = listener.Close()
		end()
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial(p.network, p.where)
			if err != nil {
				_ = near.Close()
				continue
			}
			go func() {
				defer context.AfterFunc(working, func() { _, _ = near.Close(), far.Close() })()
				pipe.Join(near, far)
			}()
		}
	}()
}
