package sandbox

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"time"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/issuer"
	"controlplane.example/playground/backend/wire"
)

// repairs is the tools with which a learner mends the control plane by hand.
type repairs struct {
	*sandbox
	// changing is held while the membership changes or a checkpoint does.
	changing sync.Mutex
}

func (s *sandbox) startRepairTools() error {
	r := &repairs{sandbox: s}
	s.boot.admin.current.Set(s.access.Kubeconfig)
	s.mux.HandleFunc("GET /access/next", query(s.nextAccess))
	s.mux.HandleFunc("GET /certificates", query(func(*http.Request) ([]wire.Certificate, error) { return s.plane.Certificates(), nil }))
	s.mux.HandleFunc("POST /certificates/renew", command(s.renewByHand))
	s.mux.HandleFunc("POST /members/start", command(r.startMember))
	s.mux.HandleFunc("POST /members/retire", command(r.retireMember))
	s.mux.HandleFunc("POST /checkpoints/save", command(r.saveCheckpoint))
	s.mux.HandleFunc("POST /checkpoints/delete", command(r.deleteCheckpoint))
	return s.startIssuer()
}

// startIssuer listens on loopback, since the API server calls an issuer without
// its egress selector.
func (s *sandbox) startIssuer() error {
	config, err := s.plane.IssuerTLS()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", s.plane.Ports.Issuer()))
	if err != nil {
		return err
	}
	oidc := &issuer.Issuer{URL: "https://" + listener.Addr().String(), KeyFile: filepath.Join(s.plane.Dir, "pki", controlplane.Issuer+"-signing.key")}
	s.serve(tls.NewListener(listener, config), oidc.Handler())
	s.mux.HandleFunc("GET /oidc", query(func(*http.Request) (wire.Issuer, error) { return wire.Issuer{URL: oidc.URL}, nil }))
	s.mux.HandleFunc("POST /oidc/token", command(func(_ context.Context, login wire.Login) (_ wire.Login, err error) {
		login.Seconds = cmp.Or(login.Seconds, int(time.Hour.Seconds()))
		login.Token, err = oidc.Token(login, time.Now())
		return login, err
	}))
	return nil
}
