package app

import (
	"context"
	"io"
	"net"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// RunOnHost is [Run] in a real process. args leave out the program's own name.
func RunOnHost(args []string) int {
	terminated, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	return Run(context.Background(), &host{terminated: terminated.Done()}, args)
}

type host struct {
	terminated <-chan struct{}
	held       [][]byte
	burning    sync.Mutex
}

func (*host) Listen(port int) (net.Listener, error) { return net.Listen("tcp", ":"+strconv.Itoa(port)) }

func (*host) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, network, address)
}

func (*host) ReadFile(name string) ([]byte, error)     { return os.ReadFile(name) }
func (*host) WriteFile(name string, data []byte) error { return os.WriteFile(name, data, 0o644) }
func (*host) Getenv(name string) string                { return os.Getenv(name) }
func (*host) Output() io.Writer                        { return os.Stdout }
func (h *host) Terminated() <-chan struct{}            { return h.terminated }

func (*host) Hostname() string {
	name, _ := os.Hostname()
	return name
}

// Hold writes to every page, since the kernel counts no other.
func (h *host) Hold(bytes int64) {
	block := make([]byte, bytes)
	for i := 0; i < len(block); i += 4096 {
		block[i] = 1
	}
	h.held = append(h.held, block)
}

// Burn goes by the processor time of the whole process, so that time spent
// throttled does not count. Calls therefore take turns.
func (h *host) Burn(cpu time.Duration) {
	h.burning.Lock()
	defer h.burning.Unlock()
	for end := cpuTime() + cpu; cpuTime() < end; {
		continue
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
