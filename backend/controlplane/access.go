package controlplane

import (
	"crypto/tls"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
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

// EtcdctlFlags are the flags of etcdctl for which a sandbox has a default.
var EtcdctlFlags = []string{"endpoints", "cacert", "cert", "key"}

// EtcdctlVariable names the variable that holds the default for a flag.
func EtcdctlVariable(flag string) string { return "PLAYGROUND_ETCD_" + strings.ToUpper(flag) }

// EtcdctlDefaults returns the variables that aim etcdctl at the first member,
// as on a kubeadm node. Commands such as "snapshot save" take only one.
func (p *Plane) EtcdctlDefaults() map[string]string {
	return map[string]string{
		EtcdctlVariable("endpoints"): p.Ports.EtcdURLs()[0],
		EtcdctlVariable("cacert"):    p.path(certFile(EtcdCA)),
		EtcdctlVariable("cert"):      p.path(certFile(EtcdClient)),
		EtcdctlVariable("key"):       p.path(keyFile(EtcdClient)),
	}
}

// TLS returns a configuration that presents one key pair and trusts one CA,
// whether it serves or calls.
func (p *Plane) TLS(pair, ca string) (*tls.Config, error) {
	certificate, err := tls.LoadX509KeyPair(p.path(certFile(pair)), p.path(keyFile(pair)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", certFile(pair), err)
	}
	pool, err := cert.NewPool(p.path(certFile(ca)))
	if err != nil {
		return nil, err
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}, RootCAs: pool, ClientCAs: pool, MinVersion: tls.VersionTLS12}, nil
}

// REST returns an API client configuration for a key pair, with no rate limit.
func (p *Plane) REST(pair string) *rest.Config {
	return &rest.Config{
		Host: p.Ports.URL(APIServer()), QPS: -1, DisableCompression: true,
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

func (p *Plane) componentKubeconfig(c Component) ([]byte, error) {
	return clientcmd.Write(*p.kubeconfig("system:"+c.Name, c.Name, ""))
}

func (p *Plane) kubeconfig(user, pair, dir string) *clientcmdapi.Config {
	const cluster = "playground"
	config := clientcmdapi.NewConfig()
	config.Clusters[cluster] = &clientcmdapi.Cluster{Server: p.Ports.URL(APIServer()), CertificateAuthority: filepath.Join(dir, certFile(ClusterCA))}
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
