package sandbox

import (
	"context"
	"encoding/json"
	"net/http"

	"controlplane.example/playground/backend/stream"
)

func (s *sandbox) routes() http.Handler {
	mux := s.mux
	mux.HandleFunc("GET /access", func(w http.ResponseWriter, _ *http.Request) { stream.Reply(w, http.StatusOK, s.access) })
	mux.HandleFunc("GET /status", func(w http.ResponseWriter, r *http.Request) { stream.Reply(w, http.StatusOK, s.status(r.Context())) })
	mux.HandleFunc("GET /ready", s.serveReady)
	mux.HandleFunc("GET /diagnostics", query(s.diagnostics))
	mux.HandleFunc("GET /trace", s.serveTrace)
	mux.HandleFunc("GET /feed", s.serveFeed)
	mux.HandleFunc("GET /recording", s.serveRecording)
	mux.HandleFunc("GET /logs/{name}", s.serveLogs)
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

// query serves a function that answers a GET.
func query[T any](answer func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		value, err := answer(r)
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
