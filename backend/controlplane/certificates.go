package controlplane

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/transport"
	"k8s.io/client-go/util/cert"

	"controlplane.example/playground/backend/wire"
)

// RereadCertificates makes this process's API clients notice a new certificate
// file, and reconnect with it, within about a second. In production that takes up
// to five minutes. It must be called before any client is made.
func RereadCertificates() { transport.CertCallbackRefreshDuration = 500 * time.Millisecond }

// operated lists the identities that an operator looks after: not those of the
// supervisor and its add-ons, without which nothing could be repaired.
func (p *Plane) operated() []identity {
	workers, _ := p.Workers()
	return slices.DeleteFunc(identities(p.layout.Load(), workers), func(id identity) bool { return id.own })
}

// Certificates reads each certificate that an operator looks after, the CAs first.
func (p *Plane) Certificates() (all []wire.Certificate) {
	for _, id := range p.operated() {
		c := wire.Certificate{Name: id.name, Authority: id.issuer, User: id.user}
		if notAfter, err := p.notAfter(id.name); err != nil {
			c.Problem = err.Error()
		} else {
			c.Expires = notAfter.Format(time.RFC3339)
		}
		all = append(all, c)
	}
	return all
}

func (p *Plane) notAfter(name string) (time.Time, error) {
	chain, err := cert.CertsFromFile(p.path(certFile(name)))
	if err != nil {
		return time.Time{}, err
	}
	return chain[0].NotAfter, nil
}

// Expired reports whether a certificate's time is over.
func (p *Plane) Expired(name string) bool {
	notAfter, err := p.notAfter(name)
	return err == nil && notAfter.Before(time.Now())
}

// Renewable lists the certificates that [Plane.Renew] takes.
func (p *Plane) Renewable() []string { return p.names(isRenewable) }

// Expirable lists the certificates that [Plane.Expire] takes.
func (p *Plane) Expirable() []string { return p.names(isExpirable) }

func isRenewable(id identity) bool { return id.issuer != "" }

// isExpirable leaves out etcd's own, since the supervisor must go on seeing etcd.
func isExpirable(id identity) bool { return isRenewable(id) && !strings.HasPrefix(id.name, "etcd/") }

func (p *Plane) names(keep func(identity) bool) (names []string) {
	for _, id := range p.operated() {
		if keep(id) {
			names = append(names, id.name)
		}
	}
	return names
}

// Renew replaces a certificate with one of full lifetime.
func (p *Plane) Renew(name string) error { return p.reissue(name, isRenewable, time.Now()) }

// Expire replaces a certificate with one that ran out a minute ago.
func (p *Plane) Expire(name string) error {
	return p.reissue(name, isExpirable, time.Now().Add(-lifetime-time.Minute))
}

func (p *Plane) reissue(name string, allowed func(identity) bool, at time.Time) error {
	for _, id := range p.operated() {
		if id.name == name && allowed(id) {
			return p.issue(id, at)
		}
	}
	return fmt.Errorf("%q is not one of the certificates %s", name, strings.Join(p.names(allowed), ", "))
}

// Forget deletes the key pair of a worker that has been removed.
func (p *Plane) Forget(worker string) error {
	return errors.Join(os.RemoveAll(p.path(certFile(worker))), os.RemoveAll(p.path(keyFile(worker))))
}

// ensure issues the certificates that have no file.
func (p *Plane) ensure(ids ...identity) error {
	for _, id := range ids {
		if _, err := os.Stat(p.path(certFile(id.name))); err != nil {
			if err := p.issue(id, time.Now()); err != nil {
				return err
			}
		}
	}
	return nil
}

// IsAPIServers reports whether the API servers hold a certificate.
func IsAPIServers(name string) bool {
	return strings.HasPrefix(name, "apiserver") || name == frontProxyClient
}
