package sandbox

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"syscall"
	"time"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/kubeconfig"
	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/wire"
)

// handOver is how long a new kubeconfig waits for the server to store it.
const handOver = 5 * time.Second

// adminAccess carries the learner's kubeconfig to the server.
type adminAccess struct {
	current latest.Value[string]
	// stored is the digest of the one that the server has.
	stored latest.Value[string]
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// nextAccess answers once the kubeconfig is not the one whose SHA-256 is "have".
func (s *sandbox) nextAccess(r *http.Request) (wire.Access, error) {
	have := r.URL.Query().Get("have")
	s.boot.admin.stored.Set(have)
	for config := range s.boot.admin.current.Follow(r.Context()) {
		if digest(config) != have {
			return wire.Access{Kubeconfig: config, Etcdctl: s.access.Etcdctl}, nil
		}
	}
	return wire.Access{}, r.Context().Err()
}

func (s *sandbox) expireCertificate(ctx context.Context, name string) error {
	if err := s.plane.Expire(name); err != nil {
		return err
	}
	return s.present(ctx, name)
}

func (s *sandbox) renewCertificate(ctx context.Context, name string) error {
	if err := s.plane.Renew(name); err != nil {
		return err
	}
	return s.present(ctx, name)
}

// present makes a certificate's holder use its new file. Those not named here
// reread it themselves.
func (s *sandbox) present(ctx context.Context, name string) error {
	s.recorder.Stirred()
	switch {
	case name == controlplane.Admin:
		return s.refreshKubeconfigs(ctx)
	case s.fleet.get(name) != nil:
		// client-go keeps the old file for up to a second after reading it.
		agent := s.fleet.get(name).agent
		agent.Reconnect()
		time.AfterFunc(time.Second, agent.Reconnect)
	case controlplane.IsAPIServers(name):
		// Nothing else ends its open connections.
		s.endBackOff(ctx, s.plane.Copies(wire.ComponentAPIServer)...)
		for _, server := range s.plane.Copies(wire.ComponentAPIServer) {
			if pid := s.pid(server); pid != 0 {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	}
	return nil
}

func (s *sandbox) refreshKubeconfigs(ctx context.Context) error {
	config, err := s.plane.AdminKubeconfig()
	if err != nil {
		return err
	}
	s.boot.admin.current.Set(string(config))
	ctx, cancel := context.WithTimeout(ctx, handOver)
	defer cancel()
	for stored := range s.boot.admin.stored.Follow(ctx) {
		if stored == digest(string(config)) {
			break
		}
	}
	return kubeconfig.Refresh(terminalKubeconfig(s.Dir), config)
}

// renewByHand takes one name, or "all".
func (s *sandbox) renewByHand(ctx context.Context, r wire.Repair) (wire.Repair, error) {
	names := []string{r.Name}
	if r.Name == "all" {
		names = s.plane.Renewable()
	}
	r.Done = nil
	// Every file first, so that a restart finds them all.
	for _, name := range names {
		if err := s.plane.Renew(name); err != nil {
			return r, err
		}
		r.Done = append(r.Done, "Renewed "+name+".")
	}
	restarted := false
	for _, name := range names {
		if controlplane.IsAPIServers(name) {
			if restarted {
				continue
			}
			restarted = true
			r.Done = append(r.Done, "Each API server is restarting, to use its new certificate. On a real cluster that step is yours.")
		}
		if err := s.present(ctx, name); err != nil {
			return r, err
		}
	}
	return r, nil
}
