package daemon

import (
	"os"
	"strings"
	_ "unsafe" // for go:linkname

	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"controlplane.example/playground/backend/controlplane"
)

// Upstream tells the copies of a component apart by their host's name. Here they
// share a host, so the name of their node stands in for it.

//go:linkname apiServerHostname k8s.io/apiserver/pkg/server.hostnameFunc
var apiServerHostname func() (string, error)

// Node is the node that this process runs on, or else the host.
func Node() (string, error) {
	if node := os.Getenv(controlplane.NodeVariable); node != "" {
		return node, nil
	}
	return os.Hostname()
}

// NameLock makes an election's candidate NODE_UUID, if there is an election.
func NameLock(election *leaderelection.LeaderElectionConfig) {
	if election == nil {
		return
	}
	if lock, ok := election.Lock.(*resourcelock.LeaseLock); ok {
		node, _ := Node()
		identity := lock.LockConfig.Identity
		lock.LockConfig.Identity = node + identity[strings.LastIndex(identity, "_"):]
	}
}
