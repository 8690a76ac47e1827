package sandbox

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/issuer"
	"controlplane.example/playground/backend/wire"
)

// runtimeWait is how long a container runtime has to list what it runs.
const runtimeWait = 5 * time.Second

// repairs is the tools with which a learner mends the control plane by hand.
type repairs struct {
	*sandbox
	// changing is held while a manifest or a checkpoint changes.
	changing sync.Mutex
}

func (s *sandbox) startRepairTools() error {
	r := &repairs{sandbox: s}
	for _, learner := range s.plane.Learners() {
		r.awaitPromotion(learner)
	}
	s.boot.admin.current.Set(s.access.Kubeconfig)
	s.mux.HandleFunc("GET /access/next", query(s.nextAccess))
	s.mux.HandleFunc("GET /certificates", query(func(*http.Request) ([]wire.Certificate, error) { return s.plane.Certificates(), nil }))
	s.mux.HandleFunc("POST /certificates/renew", command(s.renewByHand))
	s.mux.HandleFunc("POST /members/start", command(r.startMember))
	s.mux.HandleFunc("POST /members/retire", command(r.retireMember))
	s.mux.HandleFunc("POST /checkpoints/save", command(r.saveCheckpoint))
	s.mux.HandleFunc("POST /checkpoints/delete", command(r.deleteCheckpoint))
	s.mux.HandleFunc("POST /flags", command(r.changeFlags))
	s.mux.HandleFunc("GET /containers", query(s.listContainers))
	return s.startIssuer()
}

var flagName = regexp.MustCompile(`^[a-zA-Z0-9][\w-]*$`)

func (r *repairs) changeFlags(_ context.Context, change wire.FlagChange) (wire.FlagChange, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	for name := range change.Flags {
		if !flagName.MatchString(name) {
			return change, fmt.Errorf("%q is not the name of a flag; write --NAME=VALUE", name)
		}
	}
	var names []string
	for _, c := range r.plane.Components() {
		if names = append(names, c.Name); c.Name == change.Component {
			r.recorder.Stirred()
			change.File = r.plane.ManifestFile(c)
			return change, r.plane.SetFlags(c, change.Flags)
		}
	}
	return change, fmt.Errorf("there is no component %q; there are %s", change.Component, strings.Join(names, ", "))
}

func (s *sandbox) listContainers(r *http.Request) ([]wire.NodeContainer, error) {
	name := r.URL.Query().Get("node")
	m := s.fleet.get(name)
	if m == nil {
		return nil, fmt.Errorf("there is no node %q; there are %s", name, strings.Join(s.fleet.names(), ", "))
	}
	ctx, cancel := context.WithTimeout(r.Context(), runtimeWait)
	defer cancel()
	pods, err := m.pods(ctx)
	if err != nil {
		return nil, fmt.Errorf("the container runtime of %s does not answer: %w", name, err)
	}
	containers := []wire.NodeContainer{}
	for _, pod := range pods {
		for _, c := range pod.Containers {
			containers = append(containers, wire.NodeContainer{
				ID: c.ID, Name: c.Name, Image: c.Image, Pod: pod.Name, Namespace: pod.Namespace,
				State: c.State, ExitCode: c.ExitCode, Created: c.Created.Format(time.RFC3339),
			})
		}
	}
	return containers, nil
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
