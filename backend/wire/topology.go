package wire

import "fmt"

// The sizes of an etcd cluster.
const (
	UsualEtcdMembers = 3
	MaxEtcdMembers   = 5
)

// Topology is the shape of a control plane.
type Topology struct {
	EtcdMembers int `json:"etcdMembers"`
	// HighlyAvailable adds a second API server, scheduler and controller manager
	// on cp-2, and a balancer before the API servers.
	HighlyAvailable bool `json:"highlyAvailable"`
}

// Check refuses a topology that cannot be built.
func (t Topology) Check() error {
	if t.EtcdMembers < 1 || t.EtcdMembers > MaxEtcdMembers {
		return fmt.Errorf("a cluster has 1 to %d etcd members, not %d", MaxEtcdMembers, t.EtcdMembers)
	}
	return nil
}

func (t Topology) String() string {
	members, servers := fmt.Sprintf("%d etcd members", t.EtcdMembers), "one API server"
	if t.EtcdMembers == 1 {
		members = "one etcd member"
	}
	if t.HighlyAvailable {
		servers = "two API servers"
	}
	return members + " and " + servers
}

// Backend is an API server as the balancer last found it.
type Backend struct {
	Name string `json:"name"`
	Up   bool   `json:"up"`
}
