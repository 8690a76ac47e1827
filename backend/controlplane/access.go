package controlplane

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"

	"controlplane.example/playground/backend/rewatch"
)

// EgressVariable names the egress selector file that the API server must use.
const EgressVariable = "PLAYGROUND_EGRESS"

// EgressConfig sends everything but etcd traffic through a CONNECT proxy on a
// Unix socket. A type that is left out would be dialled directly.
func EgressConfig(socket string) []byte {
	text := []byte("apiVersion: apiserver.k8s.io/v1beta1\nkind: EgressSelectorConfiguration\negressSelections:\n")
	for _, name := range []string{"cluster", "controlplane"} {
		text = fmt.Appendf(text, "- {name: %s, connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}}\n", name, socket)
	}
	return text
}

// NodeVariable tells a component the name of its node.
const NodeVariable = "PLAYGROUND_NODE"

// EtcdURLs lists the members' client URLs, but for those of [Plane.Learners], which
// would refuse nearly every request.
func (p *Plane) EtcdURLs() []string {
	learners := p.Learners()
	return p.Ports.urls(slices.DeleteFunc(p.Members(), func(c Component) bool { return slices.Contains(learners, c) }))
}

// APIURL is where every client on the host reaches the API: at the balancer, if
// there is one.
func (p *Plane) APIURL() string {
	if p.Topology().HighlyAvailable {
		return fmt.Sprintf("https://127.0.0.1:%d", p.Ports.Balancer())
	}
	return p.Ports.URL(APIServer())
}

// APIAddress is where pods reach the API.
func (p *Plane) APIAddress() netip.AddrPort {
	if p.Topology().HighlyAvailable {
		return BalancerAddress
	}
	return netip.AddrPortFrom(APIServer().Node.Address, APIPort)
}

// TLS returns a configuration that presents one key pair and trusts one CA,
// whether it serves or calls. Each handshake reads the pair, so a renewal counts.
func (p *Plane) TLS(pair, ca string) (*tls.Config, error) {
	load := func() (*tls.Certificate, error) {
		certificate, err := tls.LoadX509KeyPair(p.path(certFile(pair)), p.path(keyFile(pair)))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", certFile(pair), err)
		}
		return &certificate, nil
	}
	if _, err := load(); err != nil {
		return nil, err
	}
	pool, err := cert.NewPool(p.path(certFile(ca)))
	if err != nil {
		return nil, err
	}
	return &tls.Config{
		GetCertificate:       func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return load() },
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return load() },
		RootCAs:              pool, ClientCAs: pool, MinVersion: tls.VersionTLS12,
	}, nil
}

// IssuerTLS is [Plane.TLS] for the OIDC issuer, whose certificate it makes if need be.
func (p *Plane) IssuerTLS() (*tls.Config, error) {
	if err := p.ensure(issuerIdentity()); err != nil {
		return nil, err
	}
	return p.TLS(Issuer, ClusterCA)
}

// REST returns an API client configuration for a key pair, with no rate limit.
func (p *Plane) REST(pair string) *rest.Config {
	return &rest.Config{
		Host: p.APIURL(), QPS: -1, DisableCompression: true, WrapTransport: rewatch.Wrap,
		ContentConfig:   rest.ContentConfig{ContentType: runtime.ContentTypeProtobuf},
		TLSClientConfig: rest.TLSClientConfig{CAFile: p.path(certFile(ClusterCA)), CertFile: p.path(certFile(pair)), KeyFile: p.path(keyFile(pair))},
	}
}

// AdminKubeconfig returns the learner's kubeconfig, with its keys inside.
func (p *Plane) AdminKubeconfig() ([]byte, error) {
	config := p.kubeconfig(AdminUser, Admin, p.Dir)
	if err := clientcmdapi.FlattenConfig(config); err != nil {
		return nil, err
	}
	return clientcmd.Write(*config)
}

// WriteSupervisorKubeconfig writes one that acts as the supervisor.
func (p *Plane) WriteSupervisorKubeconfig(file string) error {
	return clientcmd.WriteToFile(*p.kubeconfig(OwnUser(Supervisor), Supervisor, p.Dir), file)
}

func (p *Plane) componentKubeconfig(c Component) ([]byte, error) {
	return clientcmd.Write(*p.kubeconfig("system:"+c.Program, c.Program, ""))
}

func (p *Plane) kubeconfig(user, pair, dir string) *clientcmdapi.Config {
	const cluster = "playground"
	config := clientcmdapi.NewConfig()
	config.Clusters[cluster] = &clientcmdapi.Cluster{Server: p.APIURL(), CertificateAuthority: filepath.Join(dir, certFile(ClusterCA))}
	config.AuthInfos[user] = &clientcmdapi.AuthInfo{ClientCertificate: filepath.Join(dir, certFile(pair)), ClientKey: filepath.Join(dir, keyFile(pair))}
	config.Contexts[cluster] = &clientcmdapi.Context{Cluster: cluster, AuthInfo: user}
	config.CurrentContext = cluster
	return config
}

func (p *Plane) path(name string) string { return filepath.Join(p.Dir, name) }

// OnlyAPIServer is a node agent's whole authorization: it admits the API server's
// client certificate, and no other that the CA signed.
func OnlyAPIServer(state tls.ConnectionState) error {
	if len(state.PeerCertificates) == 0 || state.PeerCertificates[0].Subject.CommonName != kubeletCallerUser {
		return errors.New("only the API server may call a node agent")
	}
	return nil
}
