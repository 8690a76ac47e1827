package socket

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/miekg/dns"

	"controlplane.example/playground/backend/runtime"
)

const queryTimeout = 5 * time.Second

// Resolver looks names up as the C library does.
type Resolver struct {
	// Server is the first nameserver.
	Server netip.Addr
	stack  *Stack
	hosts  string
	search []string
	ndots  int
}

// Resolver takes the contents of /etc/hosts and /etc/resolv.conf.
func (s *Stack) Resolver(hosts, resolvConf string) Resolver {
	r := Resolver{stack: s, hosts: hosts, ndots: 1}
	for line := range strings.Lines(resolvConf) {
		switch fields := strings.Fields(line); {
		case len(fields) < 2:
		case fields[0] == "nameserver" && !r.Server.IsValid():
			r.Server, _ = netip.ParseAddr(fields[1])
		case fields[0] == "search":
			r.search = fields[1:]
		case fields[0] == "options":
			for _, option := range fields {
				if number, ok := strings.CutPrefix(option, "ndots:"); ok {
					r.ndots, _ = strconv.Atoi(number)
				}
			}
		}
	}
	if !r.Server.IsValid() {
		r.Server = Loopback
	}
	return r
}

// Lookup returns the first IPv4 address of a host. Its error is a [*net.DNSError].
func (r Resolver) Lookup(ctx context.Context, host string) (netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr, nil
	}
	for line := range strings.Lines(r.hosts + "\n127.0.0.1 localhost") {
		line, _, _ = strings.Cut(strings.ToLower(line), "#")
		if fields := strings.Fields(line); len(fields) > 1 && slices.Contains(fields[1:], strings.ToLower(host)) {
			if addr, _ := netip.ParseAddr(fields[0]); addr.Is4() {
				return addr, nil
			}
		}
	}
	answer, err := r.Search(ctx, host, dns.TypeA)
	if err != nil {
		return netip.Addr{}, &net.DNSError{Err: err.Error(), Name: host, IsTemporary: true}
	}
	for _, record := range answer.Answer {
		if a, ok := record.(*dns.A); ok {
			addr, _ := netip.AddrFromSlice(a.A.To4())
			return addr, nil
		}
	}
	return netip.Addr{}, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
}

// Search asks for a name in each search domain, and returns the first reply that
// has an answer, or else the last reply. An error means that the server gave none.
func (r Resolver) Search(ctx context.Context, name string, kind uint16) (reply *dns.Msg, err error) {
	var names []string
	if !dns.IsFqdn(name) {
		for _, domain := range r.search {
			names = append(names, name+"."+domain)
		}
	}
	if strings.Count(name, ".") >= r.ndots {
		names = slices.Insert(names, 0, name)
	} else {
		names = append(names, name)
	}
	for _, name := range names {
		query := new(dns.Msg).SetQuestion(dns.Fqdn(name), kind)
		if _, valid := dns.IsDomainName(name); !valid {
			reply = new(dns.Msg).SetRcode(query, dns.RcodeNameError)
			continue
		}
		if reply, err = r.exchange(ctx, runtime.UDP, query); err == nil && reply.Truncated {
			reply, err = r.exchange(ctx, runtime.TCP, query)
		}
		if err != nil || len(reply.Answer) > 0 {
			break
		}
	}
	return reply, err
}

func (r Resolver) exchange(ctx context.Context, protocol runtime.Protocol, query *dns.Msg) (*dns.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	conn, err := r.stack.Dial(ctx, protocol, netip.AddrPortFrom(r.Server, 53))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if protocol == runtime.TCP {
		stream := dns.Conn{Conn: conn}
		if err := stream.WriteMsg(query); err != nil {
			return nil, err
		}
		return stream.ReadMsg()
	}
	packet, err := query.Pack()
	if err == nil {
		_, err = conn.Write(packet)
	}
	if err != nil {
		return nil, err
	}
	packet = make([]byte, dns.DefaultMsgSize)
	n, err := conn.Read(packet)
	if err != nil {
		return nil, errors.New("i/o timeout")
	}
	reply := new(dns.Msg)
	return reply, reply.Unpack(packet[:n])
}
