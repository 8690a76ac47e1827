package service

import (
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
)

// Proxy is one node's copy of the rules.
type Proxy struct {
	node    string
	address netip.Addr

	mu    sync.Mutex
	table *Table
	stuck map[client]sticky
}

type client struct {
	from  netip.Addr
	front front
}

type sticky struct {
	backend netip.AddrPort
	until   time.Time
}

// NewProxy returns a proxy with no rules.
func NewProxy(node string, address netip.Addr) *Proxy {
	return &Proxy{node: node, address: address, table: &Table{}, stuck: map[client]sticky{}}
}

// Sync replaces the rules.
func (p *Proxy) Sync(table *Table, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.table = table
	maps.DeleteFunc(p.stuck, func(_ client, s sticky) bool { return now.After(s.until) })
}

// Verdict is what the rules do to a connection.
type Verdict int

const (
	// Untouched means that no rule is about the address.
	Untouched Verdict = iota
	// Forwarded means that it goes to a backend.
	Forwarded
	// Rejected means that the Service has no backend.
	Rejected
	// Dropped means that it has some, but none on this node as its policy demands.
	Dropped
)

// Route returns the source and the destination of a connection after the rules.
// For a node port, the proxy must be that node's.
func (p *Proxy) Route(protocol v1.Protocol, from netip.Addr, to netip.AddrPort, now time.Time) (netip.Addr, netip.AddrPort, Verdict) {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := front{protocol, to.Addr(), to.Port()}
	if to.Addr() == p.address {
		key.address = netip.Addr{}
	}
	r, ok := p.table.fronts[key]
	if !ok {
		return from, to, Untouched
	}
	if len(r.usable("")) == 0 {
		return from, to, Rejected
	}
	only := ""
	if r.local {
		only = p.node
	}
	usable := r.usable(only)
	if len(usable) == 0 {
		return from, to, Dropped
	}
	to = usable[rand.IntN(len(usable))]
	if r.affinity > 0 {
		if last := p.stuck[client{from, key}]; now.Before(last.until) && slices.Contains(usable, last.backend) {
			to = last.backend
		}
		p.stuck[client{from, key}] = sticky{to, now.Add(r.affinity)}
	}
	if r.external && !r.local {
		from = p.address
	}
	return from, to, Forwarded
}

// Sticks reports whether the rule for a Service's address has session affinity.
func (p *Proxy) Sticks(protocol v1.Protocol, to netip.AddrPort) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.table.fronts[front{protocol, to.Addr(), to.Port()}].affinity > 0
}

// usable returns the ready backends, of one node if it is named, and failing those
// the ones that are draining.
func (r rule) usable(node string) []netip.AddrPort {
	var ready, draining []netip.AddrPort
	for _, b := range r.backends {
		switch {
		case node != "" && b.node != node:
		case b.ready:
			ready = append(ready, b.address)
		case b.draining:
			draining = append(draining, b.address)
		}
	}
	if len(ready) > 0 {
		return ready
	}
	return draining
}
