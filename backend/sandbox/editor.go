package sandbox

import (
	"context"
	"io"
	"net/http"
	"time"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/kubeconfig"
	"controlplane.example/playground/backend/manifest"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

// applyTimeout bounds one Apply. The API server gives each request a minute.
const applyTimeout = 5 * time.Minute

func (s *sandbox) startEditor() error {
	s.mux.HandleFunc("POST /apply", s.serveApply)
	return nil
}

func (s *sandbox) serveApply(w http.ResponseWriter, r *http.Request) {
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, wire.MaxManifest))
	if err != nil {
		stream.Fail(w, http.StatusBadRequest, "cannot read the manifest: %v", err)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), applyTimeout)
	defer cancel()
	applied, err := manifest.Apply(ctx, s.plane.REST(controlplane.Admin), kubeconfig.Namespace(terminalKubeconfig(s.Dir)), text)
	if err != nil {
		stream.Fail(w, http.StatusServiceUnavailable, "%v", err)
		return
	}
	stream.Reply(w, http.StatusOK, applied)
}
