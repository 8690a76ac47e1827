package sandbox

import (
	"net/http"

	"controlplane.example/playground/backend/wire"
)

func (s *sandbox) startRepairTools() error {
	s.boot.admin.current.Set(s.access.Kubeconfig)
	s.mux.HandleFunc("GET /access/next", query(s.nextAccess))
	s.mux.HandleFunc("GET /certificates", query(func(*http.Request) ([]wire.Certificate, error) { return s.plane.Certificates(), nil }))
	s.mux.HandleFunc("POST /certificates/renew", command(s.renewByHand))
	return nil
}
