package controlplane

import (
	"fmt"
	"net/netip"

	"controlplane.example/playground/backend/wire"
)

const (
	etcdMembers = 3

	// PeerPort and KubeletPort are ports on cluster addresses, not on the host.
	PeerPort    = 2380
	KubeletPort = 10250
	// APIPort is the API server's port on its node's cluster address.
	APIPort = 6443
)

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
	// Name is "etcd-1" and so on for a member, and otherwise the same as Program.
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

// Components lists the etcd members and then the rest.
func Components() []Component {
	node := func(i int) Node { return newNode("cp", i+1, 11+i, 201+i) }
	var components []Component
	for i := range etcdMembers {
		components = append(components, Component{fmt.Sprintf("etcd-%d", i+1), Etcd, node(i), 10 + 2*i})
	}
	for i, program := range []string{wire.ComponentAPIServer, wire.ComponentScheduler, wire.ComponentControllerManager} {
		components = append(components, Component{program, program, node(0), 1 + i})
	}
	return components
}

// Members lists the etcd members.
func Members() []Component { return Components()[:etcdMembers] }

// Components lists this control plane's processes as they are now.
func (p *Plane) Components() []Component { return Components() }

// Members lists this control plane's etcd members as they are now.
func (p *Plane) Members() []Component { return Members() }

// APIServer returns the API server.
func APIServer() Component { return Components()[etcdMembers] }

// PodName is the name of the component's static pod, in kube-system.
func (c Component) PodName() string { return c.Program + "-" + c.Node.Name }

// PeerAddress is where other members reach this one. It is part of Raft's state,
// so it is a cluster address, which never changes.
func (c Component) PeerAddress() netip.AddrPort {
	return netip.AddrPortFrom(c.Node.Address, PeerPort)
}
