package podnet

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"strconv"
	"strings"

	"controlplane.example/playground/backend/podnet/dns"
	"controlplane.example/playground/backend/podnet/pipe"
	"controlplane.example/playground/backend/runtime"
)

// Dialer returns a function that connects from a node to HOST:PORT, where the host
// may be a name in the cluster's DNS.
func (n *Network) Dialer(node netip.Addr) func(ctx context.Context, _, address string) (net.Conn, error) {
	return func(ctx context.Context, _, address string) (net.Conn, error) {
		host, service, _ := net.SplitHostPort(address)
		port, err := strconv.ParseUint(service, 10, 16)
		if err != nil {
			return nil, fmt.Errorf("%q is not HOST:PORT", address)
		}
		ip, err := netip.ParseAddr(host)
		if err != nil {
			var found bool
			if ip, found = dns.Resolve(n.table.Load(), host); !found {
				return nil, fmt.Errorf("no such host in the playground's network: %q", host)
			}
		}
		return n.Dial(ctx, node, runtime.TCP, netip.AddrPortFrom(ip, uint16(port)))
	}
}

// Proxy is an HTTP proxy into the network, as seen from a node.
func (n *Network) Proxy(node netip.Addr) http.Handler {
	dial := n.Dialer(node)
	plain := &httputil.ReverseProxy{
		Rewrite: func(*httputil.ProxyRequest) {}, FlushInterval: -1,
		// A connection for each request, so that a Service is seen to balance.
		Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true, DisableCompression: true},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			plain.ServeHTTP(w, r)
			return
		}
		target, refusal := dial(r.Context(), "tcp", r.RequestURI)
		client, buffered, err := http.NewResponseController(w).Hijack()
		switch {
		case refusal != nil && err == nil:
			// The status text is all that a Go client passes on to its user.
			fmt.Fprintf(client, "HTTP/1.1 502 %s\r\nContent-Length: 0\r\n\r\n", strings.Join(strings.Fields(refusal.Error()), " "))
			client.Close()
		case refusal == nil && err != nil:
			target.Close()
		case refusal == nil:
			_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
			_, _ = io.CopyN(target, buffered, int64(buffered.Reader.Buffered()))
			pipe.Join(client, target)
		}
	})
}
