package controlplane

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"time"

	"k8s.io/client-go/util/keyutil"

	"controlplane.example/playground/backend/podnet"
	"controlplane.example/playground/backend/wire"
)

// Users and groups that the certificates name.
const (
	AdminUser = "kubernetes-admin"
	// AdminGroup is bound to cluster-admin. Unlike system:masters it goes
	// through RBAC and flow control, where the learner can watch it.
	AdminGroup = "kubeadm:cluster-admins"

	kubeletCallerUser = "kube-apiserver-kubelet-client"
)

// Names of key pairs, each a .crt and a .key file under pki/.
const (
	ClusterCA     = "ca"
	EtcdCA        = "etcd/ca"
	EtcdClient    = "etcd/client"
	Supervisor    = wire.ComponentSupervisor
	Provisioner   = "storage-provisioner"
	MetricsServer = "metrics-server"
	Issuer        = "oidc"
	Admin         = "admin"
	kubeletCaller = "apiserver-kubelet-client"
	FrontProxyCA  = "front-proxy-ca"

	frontProxyClient = "front-proxy-client"
)

// OwnUser is the user name of a part of the supervisor.
func OwnUser(part string) string { return "playground:" + part }

const lifetime = 10 * 365 * 24 * time.Hour

// identity describes a key pair. One with no issuer is a CA, and one with hosts
// can serve as well as call.
type identity struct {
	name, issuer string
	user, group  string
	hosts        []string
	// own is true of the supervisor and its add-ons.
	own bool
}

// identities lists each CA before what it signs.
func identities(l *layout, workers []Worker) []identity {
	all := []identity{
		{name: ClusterCA, user: "kubernetes"},
		{name: EtcdCA, user: "etcd-ca"},
		{name: FrontProxyCA, user: "front-proxy-ca"},
		{name: frontProxyClient, issuer: FrontProxyCA, user: "front-proxy-client"},
		{name: "apiserver-etcd-client", issuer: EtcdCA, user: "kube-apiserver-etcd-client"},
		{name: EtcdClient, issuer: EtcdCA, user: "etcd-client"},
		{name: kubeletCaller, issuer: ClusterCA, user: kubeletCallerUser},
		{name: Admin, issuer: ClusterCA, user: AdminUser, group: AdminGroup},
		{name: MetricsServer, issuer: ClusterCA, user: MetricsServer, hosts: []string{"metrics-server.kube-system.svc"}, own: true},
		{name: "apiserver", issuer: ClusterCA, user: wire.ComponentAPIServer, hosts: loopback(
			"kubernetes", "kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local",
			podnet.ServiceRange.Addr().Next().String(), BalancerAddress.Addr().String(), controlPlaneNode(1).Address.String(), controlPlaneNode(2).Address.String())},
	}
	all = append(all, issuerIdentity())
	for _, name := range []string{wire.ComponentScheduler, wire.ComponentControllerManager} {
		all = append(all, identity{name: name, issuer: ClusterCA, user: "system:" + name, hosts: loopback()})
	}
	for _, member := range l.members() {
		all = append(all, memberIdentity(member))
	}
	for _, part := range []string{Supervisor, Provisioner, wire.ComponentCloud, wire.ComponentNetwork} {
		all = append(all, identity{name: part, issuer: ClusterCA, user: OwnUser(part), group: "system:masters", own: true})
	}
	for _, node := range l.nodes() {
		all = append(all, nodeIdentity(node))
	}
	for _, worker := range workers {
		all = append(all, nodeIdentity(worker.Node()))
	}
	return all
}

// A member checks its peer's certificate against the source address, which is the
// proxy's on loopback.
func memberIdentity(member Component) identity {
	return identity{name: "etcd/" + member.Name, issuer: EtcdCA, user: member.Name, hosts: loopback(member.Node.Address.String())}
}

func issuerIdentity() identity {
	return identity{name: Issuer, issuer: ClusterCA, user: "oidc-issuer", hosts: loopback(), own: true}
}

func loopback(more ...string) []string { return append(more, "localhost", "127.0.0.1") }

func nodeIdentity(node Node) identity {
	return identity{name: node.Name, issuer: ClusterCA, user: "system:node:" + node.Name, group: "system:nodes", hosts: []string{node.Name, node.Address.String()}}
}

type keyPair struct {
	certificate *x509.Certificate
	key         crypto.PrivateKey
}

// newPKI returns fresh keys and certificates by file name.
func newPKI(l *layout, now time.Time) (map[string][]byte, error) {
	files := map[string][]byte{}
	pairs := map[string]keyPair{}
	for _, id := range identities(l, firstWorkers()) {
		pair, err := id.issue(pairs[id.issuer], nil, now)
		if err != nil {
			return nil, err
		}
		pairs[id.name] = pair
		if files[certFile(id.name)], files[keyFile(id.name)], err = pair.encode(); err != nil {
			return nil, err
		}
	}
	var err error
	files[keyFile("sa")], err = keyutil.MakeEllipticPrivateKeyPEM()
	return files, err
}

func (k keyPair) encode() (certificate, key []byte, err error) {
	key, err = keyutil.MarshalPrivateKeyToPEM(k.key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: k.certificate.Raw}), key, err
}

// issue saves a key pair, the certificate last. It keeps a key that exists, so that
// a reader never finds two halves that do not match.
func (p *Plane) issue(id identity, now time.Time) error {
	ca, err := tls.LoadX509KeyPair(p.path(certFile(id.issuer)), p.path(keyFile(id.issuer)))
	if err != nil {
		return fmt.Errorf("%s: %w", certFile(id.issuer), err)
	}
	old, _ := keyutil.PrivateKeyFromFile(p.path(keyFile(id.name)))
	kept, _ := old.(crypto.Signer)
	pair, err := id.issue(keyPair{ca.Leaf, ca.PrivateKey}, kept, now)
	if err != nil {
		return err
	}
	certificate, key, err := pair.encode()
	if err == nil {
		err = save(p.path(keyFile(id.name)), key)
	}
	if err != nil {
		return err
	}
	return save(p.path(certFile(id.name)), certificate)
}

func certFile(name string) string { return "pki/" + name + ".crt" }
func keyFile(name string) string  { return "pki/" + name + ".key" }

// issue makes a new key if it is given none.
func (id identity) issue(issuer keyPair, key crypto.Signer, now time.Time) (_ keyPair, err error) {
	if key == nil {
		if key, err = ecdsa.GenerateKey(elliptic.P256(), rand.Reader); err != nil {
			return keyPair{}, err
		}
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: id.user},
		NotBefore: now.Add(-24 * time.Hour), NotAfter: now.Add(lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, BasicConstraintsValid: true,
	}
	if id.group != "" {
		template.Subject.Organization = []string{id.group}
	}
	if id.issuer == "" {
		template.IsCA = true
		template.KeyUsage |= x509.KeyUsageCertSign
		issuer = keyPair{template, key}
	} else {
		template.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
	}
	if len(id.hosts) > 0 {
		template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
	}
	for _, host := range id.hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.certificate, key.Public(), issuer.key)
	if err != nil {
		return keyPair{}, err
	}
	certificate, err := x509.ParseCertificate(der)
	return keyPair{certificate, key}, err
}
