// Package server is the front door: the page, sign-in, and an API that passes
// requests on to the learner's sandbox.
//
// Nothing that a sandbox sends is trusted. The server picks each answer's content
// type itself, copies no header, and bounds every message.
package server

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"controlplane.example/playground/backend/course"
	"controlplane.example/playground/backend/seat"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
	"controlplane.example/playground/web"
)

type server struct {
	seat   *seat.Seat
	course *course.Course
	gate   *Gate
}

// New returns the handler for one learner's seat.
func New(learner *seat.Seat, labs *course.Course, gate *Gate) http.Handler {
	s := &server{seat: learner, course: labs, gate: gate}
	api := http.NewServeMux()
	api.HandleFunc("GET /api/status", func(w http.ResponseWriter, r *http.Request) {
		stream.Reply(w, http.StatusOK, s.seat.Status(r.Context()))
	})
	api.HandleFunc("GET /api/trace", s.pass("application/x-ndjson"))
	api.HandleFunc("GET /api/logs/{name}", s.pass("text/plain; charset=utf-8"))
	api.HandleFunc("GET /api/feed", s.serveFeed)
	api.HandleFunc("GET /api/terminal", s.serveTerminal)
	api.HandleFunc("POST /api/reset", s.serveReset)
	api.HandleFunc("GET /api/reset", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusMethodNotAllowed) })
	api.HandleFunc("GET /api/checkpoints", s.serveCheckpoints)
	api.HandleFunc("POST /api/checkpoints/restore", s.serveRestore)
	s.routeLabs(api)
	// All else is JSON, and the sandbox's own to route.
	api.HandleFunc("GET /api/", s.pass("application/json"))
	api.HandleFunc("POST /api/", s.serveCommand)

	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", s.servePage)
	mux.Handle("/assets/", web.Assets())
	mux.Handle("/api/", gate.signedIn(api))
	return gate.guard(mux)
}

func (s *server) servePage(w http.ResponseWriter, r *http.Request) {
	if s.gate.swapToken(w, r) {
		http.Redirect(w, r, "/", http.StatusSeeOther)
		return
	}
	nonce := rand.Text()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-"+nonce+"'; "+
		"img-src 'self' data:; font-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
	page := web.Page(nonce)
	if !s.gate.knows(r) {
		page = web.SignIn()
		w.WriteHeader(http.StatusUnauthorized)
	}
	_ = page.Render(r.Context(), w)
}

// sandbox answers with an error, and returns nil, while none runs.
func (s *server) sandbox(w http.ResponseWriter) *stream.Client {
	state := s.seat.State()
	if state.Sandbox == nil {
		stream.Fail(w, http.StatusServiceUnavailable, "the sandbox is %s: %s", state.Status.Phase, cmp.Or(state.Status.Problem, "try again in a moment"))
	}
	return state.Sandbox
}

// inside returns the sandbox's path for a request to the API.
func inside(u *url.URL) string { return strings.TrimPrefix(u.RequestURI(), "/api") }

// pass hands a request to the sandbox and streams the answer back.
func (s *server) pass(contentType string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		sandbox := s.sandbox(w)
		if sandbox == nil {
			return
		}
		response, err := sandbox.Do(r.Context(), r.Method, inside(r.URL), r.Body)
		if err != nil {
			stream.Fail(w, http.StatusBadGateway, "the sandbox stopped before it answered")
			return
		}
		defer response.Body.Close()
		if err := stream.Failure(response); err != nil {
			stream.Fail(w, max(response.StatusCode, http.StatusBadRequest), "%v", err)
			return
		}
		w.Header().Set("Content-Type", contentType)
		if _, err := io.Copy(stream.Flushing(w), response.Body); err != nil {
			// A clean end would pass a cut answer off as whole.
			panic(http.ErrAbortHandler)
		}
	}
}

// serveCommand passes a request with a body on. A manifest is the largest.
func (s *server) serveCommand(w http.ResponseWriter, r *http.Request) {
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, wire.MaxManifest))
	if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
		stream.Fail(w, http.StatusRequestEntityTooLarge, "the text is larger than the limit of %d MiB; apply it in parts, or with kubectl", wire.MaxManifest>>20)
		return
	} else if err != nil {
		stream.Fail(w, http.StatusBadRequest, "cannot read the request: %v", err)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(text))
	s.pass("application/json")(w, r)
}
