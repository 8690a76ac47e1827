package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"k8s.io/client-go/rest"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/home"
	"controlplane.example/playground/backend/kubeconfig"
	"controlplane.example/playground/backend/manifest"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

// applyTimeout bounds one Apply. The API server gives each request a minute.
const applyTimeout = 5 * time.Minute

var errTooLongToCheck = fmt.Errorf("a text above %d MiB is not checked or completed; a dry run takes it", wire.MaxChecked>>20)

func (s *sandbox) startEditor() error {
	s.mux.HandleFunc("POST /apply", s.serveApply(manifest.Apply))
	s.mux.HandleFunc("POST /dry-run", s.serveApply(manifest.DryRun))

	catalog := &manifest.Catalog{Config: func() *rest.Config { return s.plane.REST(controlplane.Admin) }}
	s.mux.HandleFunc("POST /check", query(func(r *http.Request) (wire.Checked, error) {
		text, err := io.ReadAll(r.Body)
		if err != nil {
			return wire.Checked{}, err
		}
		if len(text) > wire.MaxChecked {
			return wire.Checked{}, errTooLongToCheck
		}
		return catalog.Check(text), nil
	}))
	s.mux.HandleFunc("POST /complete", query(func(r *http.Request) (wire.Completions, error) {
		var cursor wire.Cursor
		if err := json.NewDecoder(r.Body).Decode(&cursor); err != nil {
			return wire.Completions{}, err
		}
		if len(cursor.Before)+len(cursor.After) > wire.MaxChecked {
			return wire.Completions{}, errTooLongToCheck
		}
		return catalog.Complete(cursor), nil
	}))

	files := &home.Home{Dir: homeDir(s.Dir)}
	s.mux.HandleFunc("GET /files", query(func(*http.Request) (wire.Files, error) { return files.List() }))
	s.mux.HandleFunc("GET /file", query(func(r *http.Request) (wire.File, error) { return files.Read(r.URL.Query().Get("name")), nil }))
	s.mux.HandleFunc("POST /file", query(func(r *http.Request) (wire.Saved, error) {
		var save wire.Save
		if err := json.NewDecoder(r.Body).Decode(&save); err != nil {
			return wire.Saved{}, err
		}
		return files.Save(save)
	}))
	s.mux.HandleFunc("POST /edits/end", command(func(_ context.Context, end wire.EditEnd) (wire.EditEnd, error) { return end, files.EndEdit(end) }))
	return nil
}

func (s *sandbox) serveApply(apply func(context.Context, *rest.Config, string, []byte) (wire.Applied, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, wire.MaxManifest))
		if err != nil {
			stream.Fail(w, http.StatusBadRequest, "cannot read the manifest: %v", err)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), applyTimeout)
		defer cancel()
		applied, err := apply(ctx, s.plane.REST(controlplane.Admin), kubeconfig.Namespace(terminalKubeconfig(s.Dir)), text)
		if err != nil {
			stream.Fail(w, http.StatusServiceUnavailable, "%v", err)
			return
		}
		stream.Reply(w, http.StatusOK, applied)
	}
}
