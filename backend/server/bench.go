package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"

	"controlplane.example/playground/backend/course"
	"controlplane.example/playground/backend/seat"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

// bench is one seat, as a request reaches it.
type bench struct {
	seat   *seat.Seat
	course *course.Course
	// depth counts the parts of the path that come before the route's own.
	depth int
	// isViewer is true of someone who may look at the seat, and change nothing.
	isViewer bool
}

type benchRoute struct {
	pattern    string
	isViewable bool
	serve      func(bench, http.ResponseWriter, *http.Request)
}

func (r benchRoute) at(prefix string) string { return strings.Replace(r.pattern, " ", " "+prefix, 1) }

const viewable, ownOnly = true, false

var benchRoutes = []benchRoute{
	{"GET /status", viewable, func(b bench, w http.ResponseWriter, r *http.Request) {
		stream.Reply(w, http.StatusOK, b.seat.Status(r.Context()))
	}},
	{"GET /feed", viewable, bench.serveFeed},
	{"GET /terminal", viewable, bench.serveTerminal},
	{"GET /logs/{name}", viewable, passAs("text/plain; charset=utf-8")},
	{"GET /object", viewable, passJSON},
	{"GET /object/difference", viewable, passJSON},
	{"GET /object/log", viewable, passJSON},
	{"GET /profile", viewable, passJSON},
	{"GET /recording", viewable, bench.serveRecording},
	{"GET /faults", viewable, passJSON},
	{"GET /signals", viewable, passJSON},
	{"GET /steps", viewable, passJSON},
	{"GET /steps/breakpoints", viewable, passJSON},
	{"GET /steps/preview", viewable, passJSON},
	{"GET /etcd/members", viewable, passJSON},
	{"POST /etcd/keys", viewable, bench.serveCommand},
	{"POST /etcd/value", viewable, bench.serveCommand},
	{"GET /trace", ownOnly, passAs("application/x-ndjson")},

	{"POST /reset", ownOnly, bench.serveReset},
	{"GET /reset", ownOnly, func(_ bench, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusMethodNotAllowed) }},
	{"GET /checkpoints", ownOnly, bench.serveCheckpoints},
	{"POST /checkpoints/restore", ownOnly, bench.serveRestore},

	{"GET /labs", viewable, bench.serveCatalogue},
	{"GET /labs/glossary", viewable, bench.serveGlossary},
	{"GET /lab", viewable, bench.serveLab},
	{"GET /lab/watch", viewable, bench.serveLabState},
	{"POST /lab/start", ownOnly, move((*course.Course).Start)},
	{"POST /lab/answer", ownOnly, move((*course.Course).Answer)},
	{"POST /lab/help", ownOnly, move((*course.Course).Help)},
	{"POST /lab/next", ownOnly, move((*course.Course).Next)},
	{"POST /lab/retry", ownOnly, move((*course.Course).Retry)},
	{"POST /lab/leave", ownOnly, move((*course.Course).Leave)},
	{"POST /lab/solve", ownOnly, bench.serveSolve},

	// These are the server's own way into the sandbox.
	{"GET /site", ownOnly, serveNothing},
	{"GET /site/", ownOnly, serveNothing},
	{"POST /site/", ownOnly, serveNothing},
	// All else is JSON, and the sandbox's own to route.
	{"GET /", ownOnly, passJSON},
	{"POST /", ownOnly, bench.serveCommand},
}

func serveNothing(_ bench, w http.ResponseWriter, r *http.Request) { http.NotFound(w, r) }

// inside returns the sandbox's path for a request, escaped as it was when it was routed.
func (b bench) inside(r *http.Request) string {
	return "/" + strings.SplitN(r.URL.RequestURI(), "/", b.depth+2)[b.depth+1]
}

var passJSON = passAs("application/json")

// passAs hands a request to the sandbox and streams the answer back.
func passAs(contentType string) func(bench, http.ResponseWriter, *http.Request) {
	return func(b bench, w http.ResponseWriter, r *http.Request) {
		state := b.seat.State()
		if state.Sandbox == nil {
			stream.Fail(w, http.StatusServiceUnavailable, "%v", state.Absence())
			return
		}
		response, err := state.Sandbox.Do(r.Context(), r.Method, b.inside(r), r.Body)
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
func (b bench) serveCommand(w http.ResponseWriter, r *http.Request) {
	limit := int64(wire.MaxManifest)
	if b.isViewer {
		limit = maxRequest
	}
	text, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
		stream.Fail(w, http.StatusRequestEntityTooLarge, "the text is larger than the limit of %g MiB; apply it in parts, or with kubectl", float64(limit)/(1<<20))
		return
	} else if err != nil {
		stream.Fail(w, http.StatusBadRequest, "cannot read the request: %v", err)
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(text))
	passJSON(b, w, r)
}
