package podnet

import (
	"context"
	"net"
	"net/netip"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"controlplane.example/playground/backend/runtime"
)

// catchUp is how long a new pod's first connection waits for the network to hear
// of the pod, and so of its labels.
const catchUp = time.Second

// Plug returns a runtime whose pods are on the network, behind the node that
// AddNode put at this address.
func (n *Network) Plug(node netip.Addr, r runtime.Runtime) runtime.Runtime {
	return plugged{r, n, node}
}

type plugged struct {
	runtime.Runtime
	network *Network
	node    netip.Addr
}

func (p plugged) RunSandbox(ctx context.Context, spec runtime.SandboxSpec) (runtime.Sandbox, error) {
	n, added := p.network, &pod{known: &v1.Pod{}}
	added.known.Namespace, added.known.Name = spec.Namespace, spec.Name
	spec.Network = &link{network: n, address: spec.IP, pod: added.known, since: time.Now()}
	sandbox, err := p.Runtime.RunSandbox(ctx, spec)
	if err != nil {
		return nil, err
	}
	n.change(func() {
		added.node, added.sandbox = n.nodes[p.node], sandbox
		n.pods[spec.IP] = added
	})
	return pluggedSandbox{sandbox, func() {
		// The address may be a newer sandbox's by now.
		if n.pods[spec.IP] == added {
			delete(n.pods, spec.IP)
		}
	}, n}, nil
}

type pluggedSandbox struct {
	runtime.Sandbox
	unplug  func()
	network *Network
}

func (s pluggedSandbox) Remove(ctx context.Context) error {
	s.network.change(s.unplug)
	return s.Sandbox.Remove(ctx)
}

// link is one pod's view of the network. It can send from no other address.
type link struct {
	network *Network
	address netip.Addr
	pod     *v1.Pod
	since   time.Time
}

func (l *link) Dial(ctx context.Context, protocol runtime.Protocol, to netip.AddrPort) (net.Conn, error) {
	select {
	case <-l.network.synced:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if left := catchUp - time.Since(l.since); left > 0 {
		_ = wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, left, true, func(context.Context) (bool, error) {
			_, err := l.network.api.pods.Pods(l.pod.Namespace).Get(l.pod.Name)
			return err == nil, nil
		})
	}
	return l.network.Dial(ctx, l.address, protocol, to)
}

func (l *link) Ping(to netip.Addr) bool { return l.network.ping(l.address, to) }
