package applet

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/miekg/dns"

	"controlplane.example/playground/backend/runtime"
)

func (c *call) lookUp(host string) netip.Addr {
	addr, err := c.Resolver().Lookup(c.Context(), host)
	if err != nil {
		c.complain("bad address '%s'", host)
		c.explainOutside(host)
		c.Exit(1)
	}
	return addr
}

func nslookup(c *call) {
	kind := dns.TypeA
	c.args = slices.DeleteFunc(slices.Clone(c.args), func(arg string) bool {
		option, value, _ := strings.Cut(arg, "=")
		if option == "-type" || option == "-q" || option == "-query" {
			kind = dns.StringToType[strings.ToUpper(value)]
		} else if !strings.HasPrefix(arg, "-") {
			return false
		}
		if kind == 0 || value == "" {
			c.unsupported("the option " + arg)
		}
		return true
	})
	c.need(1, "[-type=QUERY_TYPE] HOST [DNS_SERVER]")
	name, resolver := c.args[0], c.Resolver()
	if len(c.args) > 1 {
		resolver.Server = c.lookUp(c.args[1])
	}
	if reverse, err := dns.ReverseAddr(name); err == nil {
		name, kind = reverse, dns.TypePTR
	}
	reply, err := resolver.Search(c.Context(), name, kind)
	if err != nil {
		c.printf(";; connection timed out; no servers could be reached\n\n")
		c.Exit(1)
	}
	c.printf("Server:\t\t%s\nAddress:\t%[1]s:53\n\n", resolver.Server)
	if reply.Rcode != dns.RcodeSuccess {
		c.printf("** server can't find %s: %s\n", name, dns.RcodeToString[reply.Rcode])
		c.status = 1
	} else if len(reply.Answer) == 0 {
		c.printf("*** Can't find %s: No answer\n", name)
	}
	labels := map[uint16]string{dns.TypeCNAME: "canonical name", dns.TypePTR: "name", dns.TypeSRV: "service"}
	for _, record := range reply.Answer {
		header := record.Header()
		owner, data := strings.TrimSuffix(header.Name, "."), strings.TrimSuffix(strings.TrimPrefix(record.String(), header.String()), ".")
		if header.Rrtype == dns.TypeA {
			c.printf("Name:\t%s\nAddress: %s\n", owner, data)
		} else {
			c.printf("%s\t%s = %s\n", owner, cmp.Or(labels[header.Rrtype], dns.TypeToString[header.Rrtype]), data)
		}
	}
	c.println("")
}

func ping(c *call) {
	c.need(1, "[-q] [-c COUNT] [-i SEC] [-w SEC] HOST")
	addr, count, interval := c.lookUp(c.args[0]), c.number(c.value("c", "0")), c.duration(c.value("i", "1"))
	c.printf("PING %s (%s): 56 data bytes\n", c.args[0], addr)
	if !c.RawSockets {
		c.fatal("permission denied (are you root?)")
	}
	ctx, stop := context.WithTimeout(c.Context(), cmp.Or(c.duration(c.value("w", "0")), forever))
	defer stop()
	c.Handle(syscall.SIGINT, stop)
	sent, received := 0, 0
	for ctx.Err() == nil {
		c.Step()
		if start := time.Now(); c.Net.Ping(addr) {
			if received++; !c.has("q") {
				c.printf("64 bytes from %s: seq=%d ttl=63 time=%.3f ms\n", addr, sent, time.Since(start).Seconds()*1000)
			}
		}
		if sent++; sent == count {
			break
		}
		select {
		case <-time.After(interval):
		case <-ctx.Done():
		}
	}
	c.printf("\n--- %s ping statistics ---\n%d packets transmitted, %d packets received, %d%% packet loss\n",
		c.args[0], sent, received, 100*(sent-received)/max(1, sent))
	if received == 0 {
		c.status = 1
	}
}

func nc(c *call) {
	protocol, idle := runtime.TCP, c.duration(c.value("w", "0"))
	if c.has("u") {
		protocol = runtime.UDP
	}
	if c.has("l") {
		listener, err := c.Listen(protocol, c.number(c.value("p", append([]string{""}, c.args...)[len(c.args)])), false)
		c.must(err, "bind")
		c.Settle()
		for again := true; again; again = c.has("k") {
			conn, err := listener.Accept()
			c.must(err, "accept")
			c.converse(conn, idle)
		}
		return
	}
	c.need(2, "[-zvu] [-w SEC] HOST PORT, or nc -l [-k] -p PORT")
	host, port := c.args[0], c.args[1]
	address := net.JoinHostPort(c.lookUp(host).String(), port)
	ctx, cancel := context.WithTimeout(c.Context(), cmp.Or(idle, connectTimeout))
	defer cancel()
	conn, err := c.Dial(ctx, string(protocol), address)
	if timedOut(err) {
		err = errors.New("Connection timed out") //nolint:staticcheck // The C library's words.
	}
	if err != nil && c.has("z") && !c.has("v") {
		c.Exit(1)
	}
	if c.must(err, "%s (%s)", host, address); c.has("v") {
		c.Errorf("%s (%s) open\n", host, address)
	}
	if !c.has("z") {
		c.converse(conn, idle)
	}
}

// headStart is how long a listening nc lets its peer speak first. The pod network has
// no latency, so a probe would otherwise get its answer before it has asked, and fail.
const headStart = 100 * time.Millisecond

// converse joins a connection to standard input and output until the peer is done.
func (c *call) converse(conn net.Conn, idle time.Duration) {
	defer func() { _ = conn.Close() }()
	stdin, sent := c.Stdin(), make(chan struct{})
	silence, heard := context.WithTimeout(c.Context(), headStart)
	defer heard()
	c.Go(func() {
		defer close(sent)
		if c.has("l") {
			<-silence.Done()
		}
		_, _ = io.Copy(conn, stdin)
		if half, ok := conn.(interface{ CloseWrite() error }); ok && !c.has("u") {
			_ = half.CloseWrite()
		}
	})
	for buffer := make([]byte, 16<<10); ; {
		if idle > 0 {
			_ = conn.SetReadDeadline(time.Now().Add(idle))
		}
		n, err := conn.Read(buffer)
		heard()
		if _, _ = c.Write(buffer[:n]); err != nil {
			break
		}
	}
	// A peer that has only finished talking still gets what was ready for it.
	select {
	case <-sent:
	case <-time.After(100 * time.Millisecond):
	case <-c.Context().Done():
	}
}

func netstat(c *call) {
	if !c.has("l") && !c.has("a") {
		c.unsupported("a list of connections, only one of open ports with -l")
	}
	c.println("Active Internet connections (only servers)\nProto Recv-Q Send-Q Local Address           Foreign Address         State")
	for _, protocol := range []runtime.Protocol{runtime.TCP, runtime.UDP} {
		if c.has(string(protocol[:1])) || !c.has("t") && !c.has("u") {
			for _, open := range slices.SortedFunc(slices.Values(c.Net.Listening(protocol)), netip.AddrPort.Compare) {
				c.printf("%s        0      0 %-23s %-23s LISTEN\n", protocol, open, "0.0.0.0:*")
			}
		}
	}
}

func ip(c *call) {
	if len(c.args) == 0 || !strings.HasPrefix("address", c.args[0]) || slices.Contains(c.args, "add") {
		c.unsupported("anything but ip address")
	}
	c.printf("1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536\n    inet 127.0.0.1/8 scope host lo\n"+
		"2: eth0: <UP,LOWER_UP> mtu 1500\n    inet %s/32 scope global eth0\n", c.Net.IP)
}

func ifconfig(c *call) {
	c.printf("eth0      inet addr:%s  Mask:255.255.255.255\n\nlo        inet addr:127.0.0.1  Mask:255.0.0.0\n\n", c.Net.IP)
}
