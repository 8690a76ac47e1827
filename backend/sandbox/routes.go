package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/kubeconfig"
	"controlplane.example/playground/backend/manifest"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

// applyTimeout bounds one Apply. The API server gives each request a minute.
const applyTimeout = 5 * time.Minute

func (s *sandbox) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /access", func(w http.ResponseWriter, _ *http.Request) { stream.Reply(w, http.StatusOK, s.access) })
	mux.HandleFunc("GET /status", func(w http.ResponseWriter, r *http.Request) { stream.Reply(w, http.StatusOK, s.status(r.Context())) })
	mux.HandleFunc("GET /ready", s.serveReady)
	mux.HandleFunc("GET /trace", s.serveTrace)
	mux.HandleFunc("GET /feed", s.serveFeed)
	mux.HandleFunc("GET /logs/{name}", s.serveLogs)
	mux.HandleFunc("GET /terminal", s.serveTerminal)
	mux.HandleFunc("POST /apply", s.serveApply)
	mux.HandleFunc("POST /nodes/add", command(s.addWorker))
	mux.HandleFunc("POST /nodes/resize", command(s.resizeWorker))
	mux.HandleFunc("POST /nodes/remove", command(s.removeWorker))
	mux.HandleFunc("POST /traffic", command(s.setTraffic))
	return mux
}

// command serves a function that takes a request and returns it as carried out.
func command[T any](do func(context.Context, T) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var value T
		err := json.NewDecoder(r.Body).Decode(&value)
		if err == nil {
			value, err = do(r.Context(), value)
		}
		if err != nil {
			stream.Fail(w, http.StatusBadRequest, "%v", err)
			return
		}
		stream.Reply(w, http.StatusOK, value)
	}
}

// serveReady answers once the cluster takes pods.
func (s *sandbox) serveReady(w http.ResponseWriter, r *http.Request) {
	select {
	case <-s.boot.done:
		stream.Reply(w, http.StatusOK, true)
	case <-r.Context().Done():
	}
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

func (s *sandbox) serveLogs(w http.ResponseWriter, r *http.Request) {
	name, query := r.PathValue("name"), r.URL.Query()
	options := &v1.PodLogOptions{Follow: query.Has("follow"), Previous: query.Has("previous")}
	if tail, err := strconv.ParseInt(query.Get("tail"), 10, 64); err == nil && tail >= 0 {
		options.TailLines = &tail
	}
	var names []string
	for _, c := range controlplane.Components() {
		if names = append(names, c.Name); c.Name != name {
			continue
		}
		if err := s.fleet.get(c.Node.Name).agent.Logs(r.Context(), metav1.NamespaceSystem, c.PodName(), "", options, stream.Flushing(w)); err != nil && r.Context().Err() == nil {
			stream.Fail(w, http.StatusConflict, "%s has no log: %v", name, err)
		}
		return
	}
	if name != wire.ComponentSupervisor {
		stream.Fail(w, http.StatusNotFound, "there is no component %q; there are %s and %s", name, strings.Join(names, ", "), wire.ComponentSupervisor)
		return
	}
	if options.Follow || options.Previous {
		stream.Fail(w, http.StatusBadRequest, "the supervisor's log has no follow and no previous; it is the file %s", supervisorLog(s.Dir))
		return
	}
	text, _ := os.ReadFile(supervisorLog(s.Dir))
	lines := slices.Collect(bytes.Lines(text))
	if tail := options.TailLines; tail != nil && *tail < int64(len(lines)) {
		lines = lines[len(lines)-int(*tail):]
	}
	_, _ = w.Write(bytes.Join(lines, nil))
}

func (s *sandbox) serveTerminal(w http.ResponseWriter, r *http.Request) {
	socket, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	dimension := func(name string, usual uint16) uint16 {
		value, _ := strconv.ParseUint(r.URL.Query().Get(name), 10, 16)
		return cmp.Or(uint16(value), usual)
	}
	size := wire.Resize{Cols: dimension("cols", 80), Rows: dimension("rows", 24)}
	s.running.Go(func() { s.shell.Serve(s.ctx, socket, size) })
}
