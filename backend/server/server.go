// Package server is the front door: the pages, sign-in, and an API that passes
// requests on to a learner's sandbox. [New] serves one learner, and [NewShared] many.
//
// Nothing that a sandbox sends is trusted. The server picks each answer's content
// type itself, copies no header, and bounds every message.
package server

import (
	"crypto/rand"
	"net/http"

	"github.com/a-h/templ"

	"controlplane.example/playground/backend/course"
	"controlplane.example/playground/backend/seat"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
	"controlplane.example/playground/web"
)

// New returns the handler for one learner's seat.
func New(learner *seat.Seat, labs *course.Course, gate *Gate) http.Handler {
	api := http.NewServeMux()
	for _, route := range benchRoutes {
		api.HandleFunc(route.at("/api"), func(w http.ResponseWriter, r *http.Request) {
			route.serve(bench{seat: learner, course: labs, depth: 1}, w, r)
		})
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case gate.swapToken(w, r):
			http.Redirect(w, r, "/", http.StatusSeeOther)
		case gate.knows(r):
			serveWorkbench(w, r, web.Setting{Mode: wire.ModeAlone})
		default:
			servePage(w, r, http.StatusUnauthorized, func(string) templ.Component { return web.SignIn() })
		}
	})
	mux.Handle("/assets/", web.Assets())
	mux.Handle("/api/", gate.signedIn(api))
	return gate.guard(mux, func(r *http.Request) bool { return gate.hasCookie(r) && !gate.hasBearer(r) })
}

func servePage(w http.ResponseWriter, r *http.Request, code int, page func(nonce string) templ.Component) {
	nonce := rand.Text()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-"+nonce+"'; "+
		"img-src 'self' data:; font-src 'self'; connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
	w.WriteHeader(code)
	_ = page(nonce).Render(r.Context(), w)
}

func serveWorkbench(w http.ResponseWriter, r *http.Request, setting web.Setting) {
	servePage(w, r, http.StatusOK, func(nonce string) templ.Component { return web.Page(nonce, setting) })
}

// maxRequest bounds a body that the server itself reads.
const maxRequest = 64 << 10

// answer serves a function from a request's body to its answer.
func answer[In, Out any](w http.ResponseWriter, r *http.Request, do func(In) (Out, error)) {
	var request In
	var reply Out
	err := decode(w, r, &request)
	if err == nil {
		reply, err = do(request)
	}
	if err != nil {
		stream.Fail(w, http.StatusBadRequest, "%v", err)
		return
	}
	stream.Reply(w, http.StatusOK, reply)
}
