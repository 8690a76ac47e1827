package controlplane

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"regexp"
	"slices"
	"strconv"

	"controlplane.example/playground/backend/wire"
)

// Blocks lie below the ports that Linux and macOS give to outgoing connections,
// so that none takes the port of a component that is down.
const (
	firstPort = 20000
	blockSize = 32
	blocks    = 300
)

// The places in a block.
const (
	firstServerSlot = 1
	balancerSlot    = 7
	issuerSlot      = 8
	firstMemberSlot = 10
)

// Ports is a block of loopback ports, named by the first. Holding that one open
// keeps other playgrounds off the block.
type Ports int

// KubeadmPorts is a block in which cp-1's components have their well-known ports
// instead. It is for a sandbox with a loopback interface of its own.
const KubeadmPorts Ports = firstPort - blockSize

var wellKnownPorts = map[string]int{
	"etcd-1": 2379, wire.ComponentAPIServer: APIPort, wire.ComponentControllerManager: 10257, wire.ComponentScheduler: 10259,
}

// Serving is the port on which a component serves its clients.
func (p Ports) Serving(c Component) int {
	if port, ok := wellKnownPorts[c.Name]; ok && p == KubeadmPorts {
		return port
	}
	return int(p) + c.slot
}

// Peer is the port behind a member's PeerAddress.
func (p Ports) Peer(c Component) int { return p.Serving(c) + 1 }

// URL is a component's address on the host.
func (p Ports) URL(c Component) string { return fmt.Sprintf("https://127.0.0.1:%d", p.Serving(c)) }

// Balancer is the port before the API servers, if there are two.
func (p Ports) Balancer() int { return int(p) + balancerSlot }

// Issuer is the port of the built-in OIDC issuer.
func (p Ports) Issuer() int { return int(p) + issuerSlot }

func (p Ports) urls(components []Component) (urls []string) {
	for _, c := range components {
		urls = append(urls, p.URL(c))
	}
	return urls
}

// reserve takes the first free block among preferred, or else any other.
func reserve(preferred []Ports) (Ports, net.Listener, error) {
	candidates := slices.Clone(preferred)
	for _, block := range rand.Perm(blocks) {
		candidates = append(candidates, Ports(firstPort+block*blockSize))
	}
	for _, ports := range candidates {
		held, err := listen(int(ports))
		if err != nil {
			continue
		}
		if ports.restAreFree() {
			return ports, held, nil
		}
		held.Close()
	}
	return 0, nil, errors.New("no block of loopback ports is free")
}

func (p Ports) restAreFree() bool {
	for port := int(p) + 1; port < int(p)+blockSize; port++ {
		probe, err := listen(port)
		if err != nil {
			return false
		}
		probe.Close()
	}
	return true
}

func listen(port int) (net.Listener, error) {
	return net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
}

var portMention = regexp.MustCompile(`(?i)(?:127\.0\.0\.1:|localhost:|port[=:] *)\d{5}\b`)

// rehome moves each port of the old blocks in a manifest to its place in p.
func (p Ports) rehome(manifest []byte, old []Ports) []byte {
	return portMention.ReplaceAllFunc(manifest, func(mention []byte) []byte {
		lead := len(mention) - 5
		port, _ := strconv.Atoi(string(mention[lead:]))
		for _, block := range old {
			if slot := port - int(block); slot >= 0 && slot < blockSize {
				return fmt.Appendf(nil, "%s%d", mention[:lead], int(p)+slot)
			}
		}
		return mention
	})
}
