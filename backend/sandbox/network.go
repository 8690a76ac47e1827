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

	"controlplane.example/playground/backend/controlplane"
)

// startNetwork opens the two ways from a host process into the cluster's network:
// a Unix socket for the API server, and a loopback port for etcd's peer links,
// since HTTPS_PROXY cannot name a socket.
func (s *sandbox) startNetwork() error {
	socket := filepath.Join(s.RunDir, "egress.sock")
	egress, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	s.serve(egress, s.network.Proxy())

	for _, member := range controlplane.Members() {
		s.network.Forward(member.PeerAddress(), s.plane.Ports.Peer(member))
	}
	// The API server obeys HTTPS_PROXY as well as its egress selector, so it
	// reaches a kubelet by asking the socket for the loopback proxy.
	own := s.plane.Listener.Addr().(*net.TCPAddr)
	s.network.Forward(netip.MustParseAddrPort(own.String()), own.Port)
	s.proxySecret = rand.Text()
	s.serve(s.plane.Listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, member := range controlplane.Members() {
			want := "Basic " + base64.StdEncoding.EncodeToString([]byte(member.Node.Name+":"+s.proxySecret))
			if subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(want)) == 1 {
				s.network.Proxy().ServeHTTP(w, r)
				return
			}
		}
		w.WriteHeader(http.StatusProxyAuthRequired)
	}))
	return os.WriteFile(s.egressFile(), controlplane.EgressConfig(socket), 0o600)
}

func (s *sandbox) egressFile() string { return filepath.Join(s.RunDir, "egress.yaml") }

// componentEnv keeps a node's processes off the host's network. Go never uses a
// proxy for loopback, so that is all they can dial directly.
func (s *sandbox) componentEnv(node controlplane.Node) []string {
	proxy := fmt.Sprintf("http://%s:%s@%s", node.Name, s.proxySecret, s.plane.Listener.Addr())
	return []string{"HTTPS_PROXY=" + proxy, "HTTP_PROXY=" + proxy, "NO_PROXY=localhost", controlplane.EgressVariable + "=" + s.egressFile()}
}
