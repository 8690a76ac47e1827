package controlplane

import (
	"fmt"
	"net/netip"

	"controlplane.example/playground/backend/wire"
)

const (
	// PeerPort and KubeletPort are ports on cluster addresses, not on the host.
	PeerPort    = 2380
	KubeletPort = 10250
	// APIPort is the API server's port on its node's cluster address.
	APIPort = 6443
)

// BalancerAddress is where pods reach a highly available control plane. It belongs
// to no node.
var BalancerAddress = netip.AddrPortFrom(netip.MustParseAddr("10.0.0.10"), APIPort)

// Node is one machine of the cluster.
type Node struct {
	Name         string
	Zone         string
	Address      netip.Addr
	PodCIDR      netip.Prefix
	ControlPlane bool
}

func newNode(role string, number, host, subnet int) Node {
	return Node{
		Name:         fmt.Sprintf("%s-%d", role, number),
		Zone:         fmt.Sprintf("zone-%c", 'a'+(number-1)%3),
		Address:      netip.AddrFrom4([4]byte{10, 0, 0, byte(host)}),
		PodCIDR:      netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 244, byte(subnet), 0}), 24),
		ControlPlane: role == "cp",
	}
}

// Component is one process of the control plane.
type Component struct {
	// Name is "etcd-1" and so on for a member. Otherwise it is Program on cp-1, and
	// Program with "-2" on cp-2.
	Name string
	// Program also names the manifest and the static pod.
	Program string
	Node    Node
	// slot is the place of its serving port in the block. A member's peer port
	// is the next one.
	slot int
}

// Etcd is the Program of an etcd member.
const Etcd = "etcd"

func controlPlaneNode(number int) Node { return newNode("cp", number, 10+number, 200+number) }

func member(number int) Component {
	return Component{fmt.Sprintf("etcd-%d", number), Etcd, controlPlaneNode(number), firstMemberSlot + 2*(number-1)}
}

// servers lists what cp-1 or cp-2 runs besides etcd, the API server first.
func servers(number int) (components []Component) {
	for i, program := range []string{wire.ComponentAPIServer, wire.ComponentScheduler, wire.ComponentControllerManager} {
		c := Component{program, program, controlPlaneNode(number), firstServerSlot + 3*(number-1) + i}
		if number > 1 {
			c.Name = fmt.Sprintf("%s-%d", program, number)
		}
		components = append(components, c)
	}
	return components
}

func largestLayout() *layout {
	return newLayout(wire.Topology{EtcdMembers: wire.MaxEtcdMembers, HighlyAvailable: true})
}

// PossibleComponents lists every component that any control plane can have.
func PossibleComponents() []Component { return largestLayout().components() }

// PossibleMembers lists every etcd member that any control plane can have.
func PossibleMembers() []Component { return largestLayout().members() }

// APIServer returns the API server on cp-1, which every control plane has.
func APIServer() Component { return servers(1)[0] }

// PodName is the name of the component's static pod, in kube-system.
func (c Component) PodName() string { return c.Program + "-" + c.Node.Name }

// PeerAddress is where other members reach this one. It is part of Raft's state,
// so it is a cluster address, which never changes.
func (c Component) PeerAddress() netip.AddrPort {
	return netip.AddrPortFrom(c.Node.Address, PeerPort)
}

// PeerURL is a member's entry in etcd's list of members.
func (c Component) PeerURL() string { return "https://" + c.PeerAddress().String() }
