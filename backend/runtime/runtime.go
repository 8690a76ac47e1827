// Package runtime is the seam between a node agent and whatever runs its
// containers, shaped like a small CRI.
//
// A runtime makes no decisions: restarts, back-off, probes and grace periods
// belong to the agent. Its methods are safe for concurrent use. A spec cannot ask
// for a privilege, an added capability, a host namespace or a path of the host.
package runtime

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"time"
)

// Engine runs the containers of all nodes of one sandbox.
//
// It also keeps the stores: named directories that outlive pods, behind claims and
// hostPath volumes. It is made with an archive directory, where a store rests as
// NAME.tar while no engine runs.
type Engine interface {
	// Node returns the runtime of one node.
	Node(name string) Runtime
	// RemoveStore deletes a store and its archive, if they exist.
	RemoveStore(ctx context.Context, name string) error
	// Close archives the stores and removes all else that the engine created.
	Close() error
}

// Runtime runs the pods of one node.
type Runtime interface {
	Info() Info
	// Relist returns the IDs of the node's sandboxes that are alive. An error
	// means that the runtime is down, and says why.
	Relist(ctx context.Context) ([]string, error)
	// Image returns nil if the node would have to pull the image.
	Image(ctx context.Context, name string) (*Image, error)
	// PullImage may call progress, with bytes so far and bytes known of.
	PullImage(ctx context.Context, name string, progress func(done, total int64)) error
	RunSandbox(ctx context.Context, spec SandboxSpec) (Sandbox, error)
}

// ErrOffline is wrapped by the error of a pull that got no answer from its registry.
var ErrOffline = errors.New("the registry cannot be reached")

// ErrNotAllowed is wrapped by the error of any call that names an image which the runtime may not use.
var ErrNotAllowed = errors.New("the image is not allowed")

// Info describes a runtime.
type Info struct {
	// Name is the scheme of its container IDs, as in "sim://4f2a".
	Name    string
	Version string
	// Simulated is true when no real process stands behind a container.
	Simulated bool
}

// Image is an image that a node has.
type Image struct {
	ID   string
	Size int64
	// User is the image's USER, or empty for root.
	User string
}

// Sandbox is one pod's place on the node.
type Sandbox interface {
	ID() string
	// WriteVolume replaces the whole content of a Projected volume at once, in the
	// kubelet's layout: ..data and a link for each top-level name. A subPath mount
	// keeps the content that it started with.
	WriteVolume(ctx context.Context, volume string, files map[string]File) error
	CreateContainer(ctx context.Context, spec ContainerSpec) (Container, error)
	// Dial connects to a port of the pod, which sees from as its peer. With a zero
	// from it connects on the pod's own loopback, as port-forward does. A closed
	// TCP port gives an error that is syscall.ECONNREFUSED.
	Dial(ctx context.Context, protocol Protocol, from netip.Addr, port int) (net.Conn, error)
	// Remove frees the sandbox, its exited containers and its own volumes.
	Remove(ctx context.Context) error
}

// Protocol is "tcp" or "udp". A TCP connection has a CloseWrite method. On a UDP
// one, each Read and Write is one datagram.
type Protocol string

// The protocols that the pod network carries.
const (
	TCP Protocol = "tcp"
	UDP Protocol = "udp"
)

// Network is the cluster as one pod reaches it, and all that it can reach.
type Network interface {
	// Dial gives an error that is syscall.ECONNREFUSED for a closed port, or
	// syscall.ENETUNREACH for an address outside the cluster. Where packets would
	// be dropped, it blocks until ctx ends.
	Dial(ctx context.Context, protocol Protocol, to netip.AddrPort) (net.Conn, error)
	// Ping reports whether an ICMP echo would be answered.
	Ping(to netip.Addr) bool
}

// Container is one run of a container. A restart is a new Container.
type Container interface {
	ID() string
	Start(ctx context.Context) error
	// Wait blocks until a started container has exited and all its output is
	// written. It may be called more than once.
	Wait() Exit
	// Stop asks a started container to end, kills it after grace or when ctx
	// ends, and returns once it has exited. With no grace it only kills.
	Stop(ctx context.Context, grace time.Duration)
	// Exec runs a command in a running container and returns its exit code. An
	// error means that it did not run, or that ctx ended first.
	Exec(ctx context.Context, command []string, streams Streams) (int, error)
	// Attach joins the main process from now on, until it exits or ctx ends.
	Attach(ctx context.Context, streams Streams) error
	// Usage works on a running container.
	Usage(ctx context.Context) (Usage, error)
	// Remove frees a container that has exited or was never started.
	Remove(ctx context.Context) error
}

// Streams are a client's ends of an exec or attach. Any may be nil.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// TTY asks an exec for a terminal, which merges Stderr into Stdout.
	TTY    bool
	Resize <-chan TerminalSize
}

// TerminalSize is in characters.
type TerminalSize struct{ Width, Height uint16 }

// Usage is what a container uses.
type Usage struct {
	// CPU is all the processor time since it started.
	CPU time.Duration
	// Memory is its working set, in bytes.
	Memory int64
}

// Exit is how a container ended. Death by signal n is code 128+n.
type Exit struct {
	Code      int
	At        time.Time
	OOMKilled bool
	// Message is the last 4096 bytes of the file at TerminationMessagePath.
	Message string
}
