package sandbox

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/podnet"
	"controlplane.example/playground/backend/wire"
)

// The add-ons that answer on the network have addresses in a pod range that
// belongs to no node.
var (
	clusterDNS     = netip.MustParseAddr("10.96.0.10")
	dnsAddress     = netip.MustParseAddrPort("10.244.0.2:53")
	metricsAddress = netip.MustParseAddrPort("10.244.0.3:10250")
)

// outsider stands for the learner, whom no node's failure cuts off.
var outsider = controlplane.Node{Name: "outside"}

// startNetwork puts the control plane on the network, and opens the two ways in
// from a host process: a Unix socket for the API server's egress selector, and a
// loopback port for HTTPS_PROXY, which cannot name a socket.
func (s *sandbox) startNetwork() error {
	s.network.AddAddon("kube-dns", dnsAddress.Addr())
	s.network.ServeDNS(dnsAddress)
	s.network.AddAddon("metrics-server", metricsAddress.Addr())

	for _, server := range s.plane.Copies(wire.ComponentAPIServer) {
		if err := s.connectAPIServer(server); err != nil {
			return err
		}
	}
	// The API server obeys HTTPS_PROXY as well as its egress selector, so it
	// reaches a kubelet by asking the socket for the loopback proxy.
	own := s.plane.Listener.Addr().(*net.TCPAddr)
	s.network.Forward(netip.MustParseAddrPort(own.String()), own.Port)

	s.proxySecret = rand.Text()
	credential := func(user string) string {
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+s.proxySecret))
	}
	proxies := map[string]http.Handler{credential(outsider.Name): s.network.Proxy(podnet.Outside)}
	for _, member := range controlplane.PossibleMembers() {
		s.network.Forward(member.PeerAddress(), s.plane.Ports.Peer(member))
		proxies[credential(member.Node.Name)] = s.skipIntroductions(member, s.peerLinks(member, s.network.Proxy(member.Node.Address)))
	}
	s.serve(s.plane.Listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for credential, proxy := range proxies {
			if subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(credential)) == 1 {
				proxy.ServeHTTP(w, r)
				return
			}
		}
		w.Header().Set("Proxy-Authenticate", `Basic realm="playground"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
	}))
	if s.plane.Topology().HighlyAvailable {
		return s.startBalancer()
	}
	return nil
}

func (s *sandbox) connectAPIServer(server controlplane.Component) error {
	s.network.Forward(netip.AddrPortFrom(server.Node.Address, controlplane.APIPort), s.plane.Ports.Serving(server))
	socket := filepath.Join(s.RunDir, server.Node.Name+".sock")
	egress, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	s.serve(egress, s.network.Proxy(server.Node.Address))
	return os.WriteFile(s.egressFile(server.Node), controlplane.EgressConfig(socket), 0o600)
}

// skipIntroductions refuses, in a new cluster, a member's first call to each peer.
// That call asks whether the member has run before, which none has, and members
// that ask each other at the same moment wait a second for the answer.
func (s *sandbox) skipIntroductions(member controlplane.Component, proxy http.Handler) http.Handler {
	var uncalled sync.Map
	if s.plane.New && slices.Contains(s.plane.Members(), member) {
		for _, peer := range s.plane.Members() {
			uncalled.Store(peer.PeerAddress().String(), true)
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, first := uncalled.LoadAndDelete(r.RequestURI); first {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		proxy.ServeHTTP(w, r)
	})
}

func (s *sandbox) egressFile(node controlplane.Node) string {
	return filepath.Join(s.RunDir, node.Name+"-egress.yaml")
}

// proxyURL leads into the network at a control-plane node, or from outside.
func (s *sandbox) proxyURL(node controlplane.Node) string {
	return fmt.Sprintf("http://%s:%s@%s", node.Name, s.proxySecret, s.plane.Listener.Addr())
}

// componentEnv keeps a node's processes off the host's network. Go never uses a
// proxy for loopback, so that is all they can dial directly.
func (s *sandbox) componentEnv(node controlplane.Node) []string {
	return []string{
		"HTTPS_PROXY=" + s.proxyURL(node), "HTTP_PROXY=" + s.proxyURL(node), "NO_PROXY=localhost",
		controlplane.EgressVariable + "=" + s.egressFile(node), controlplane.NodeVariable + "=" + node.Name,
	}
}
