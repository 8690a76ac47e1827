// Package ipam hands out the pod addresses of one node.
//
// Like the host-local CNI plugin it goes round the range, so that a new pod
// does not get an address that stale endpoints may still name.
package ipam

import (
	"fmt"
	"net/netip"
	"sync"
)

// Pool is a range without its network, gateway and broadcast addresses. It is
// safe for concurrent use.
type Pool struct {
	prefix netip.Prefix
	first  netip.Addr

	mu    sync.Mutex
	last  netip.Addr
	owned map[string]netip.Addr
	taken map[netip.Addr]bool
}

// New returns an empty pool, or an error if prefix has no room for a pod.
func New(prefix netip.Prefix) (*Pool, error) {
	if !prefix.IsValid() || prefix.Addr().BitLen()-prefix.Bits() < 2 {
		return nil, fmt.Errorf("the range %s has no address for a pod", prefix)
	}
	prefix = prefix.Masked()
	gateway := prefix.Addr().Next()
	return &Pool{
		prefix: prefix, first: gateway.Next(), last: gateway,
		owned: map[string]netip.Addr{}, taken: map[netip.Addr]bool{},
	}, nil
}

// Reserve gives owner the address that it had in an earlier run. It does
// nothing if addr is taken or not of this pool, or if owner has an address.
func (p *Pool) Reserve(owner string, addr netip.Addr) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, has := p.owned[owner]; has || p.taken[addr] || !p.usable(addr) {
		return
	}
	p.owned[owner], p.taken[addr] = addr, true
	if p.last.Less(addr) {
		p.last = addr
	}
}

// Acquire returns owner's address, taking the next free one if it has none.
func (p *Pool) Acquire(owner string) (netip.Addr, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if addr, has := p.owned[owner]; has {
		return addr, nil
	}
	addr := p.last
	for range len(p.taken) + 1 {
		if addr = addr.Next(); !p.usable(addr) {
			addr = p.first
		}
		if !p.taken[addr] {
			p.owned[owner], p.taken[addr], p.last = addr, true, addr
			return addr, nil
		}
	}
	return netip.Addr{}, fmt.Errorf("no IP addresses available in range %s", p.prefix)
}

// Release frees owner's address, if it has one.
func (p *Pool) Release(owner string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.taken, p.owned[owner])
	delete(p.owned, owner)
}

func (p *Pool) usable(addr netip.Addr) bool {
	return !addr.Less(p.first) && p.prefix.Contains(addr.Next())
}
