// Package runtime is the seam between a node agent and whatever runs its
// containers, shaped like a small CRI.
//
// A runtime makes no decisions: restarts, back-off, probes and grace periods
// belong to the agent. Its methods are safe for concurrent use.
package runtime

import (
	"context"
	"io"
	"net"
	"net/netip"
	"time"
)

// Runtime runs the pods of one node.
type Runtime interface {
	Info() Info
	// HasImage reports whether the node can start image without a pull.
	HasImage(ctx context.Context, image string) (bool, error)
	PullImage(ctx context.Context, image string) error
	RunSandbox(ctx context.Context, spec SandboxSpec) (Sandbox, error)
}

// Info describes a runtime.
type Info struct {
	// Name is the scheme of its container IDs, as in "sim://4f2a".
	Name    string
	Version string
	// Simulated is true when no real process stands behind a container.
	Simulated bool
}

// SandboxSpec is what the containers of one pod share.
type SandboxSpec struct {
	Namespace, Name, UID string
	IP                   netip.Addr
	// NodeIP is where the pod sees the connections of Dial come from.
	NodeIP netip.Addr
}

// Sandbox is one pod's place on the node.
type Sandbox interface {
	CreateContainer(ctx context.Context, spec ContainerSpec) (Container, error)
	// Dial connects to a TCP port of the pod, for probes.
	Dial(ctx context.Context, port int) (net.Conn, error)
	// Remove frees the sandbox, once its containers have exited.
	Remove(ctx context.Context) error
}

// ContainerSpec describes one run of a container, with $(VAR) already expanded.
type ContainerSpec struct {
	Name, Image   string
	Command, Args []string
	// Env holds NAME=value pairs.
	Env []string
	// Output receives stdout and stderr. It is safe for concurrent use.
	Output io.Writer
}

// Container is one run of a container. A restart is a new Container.
type Container interface {
	ID() string
	Start(ctx context.Context) error
	// Wait blocks until a started container has exited and all its output is
	// written. It may be called more than once.
	Wait() Exit
	// Stop asks a started container to end, kills it after grace or when ctx
	// ends, and returns once it has exited.
	Stop(ctx context.Context, grace time.Duration)
}

// Exit is how a container ended. Death by signal n is code 128+n.
type Exit struct {
	Code int
	At   time.Time
}
