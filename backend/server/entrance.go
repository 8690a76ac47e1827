package server

import (
	"errors"
	"net/http"

	"github.com/a-h/templ"

	"controlplane.example/playground/backend/class"
	"controlplane.example/playground/backend/hall"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
	"controlplane.example/playground/web"
)

// maxQueue bounds the demo's queue.
const maxQueue = 2000

func (s *shared) routeEntrance() {
	s.handle("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		if s.placeOf(r) != nil {
			serveWorkbench(w, r, web.Setting{Mode: s.Mode})
		} else {
			s.serveEntrance(w, r, http.StatusOK, web.Entrance{Left: r.URL.Query().Get("left")})
		}
	})
	s.handle("GET /seat/{token}", func(w http.ResponseWriter, r *http.Request) {
		if s.Hall.Find(r.PathValue("token")) == nil {
			s.serveEntrance(w, r, http.StatusNotFound, web.Entrance{Problem: "That link opens no seat. The seat may have been removed, or its time has ended."})
			return
		}
		s.signIn(w, r, seatCookie, r.PathValue("token"))
		http.Redirect(w, r, "/", http.StatusSeeOther)
	})
	s.handle("POST /join", s.serveJoin)
	if s.Mode == wire.ModeDemo {
		s.handle("GET /showing", s.serveShowing)
		return
	}
	s.handle("GET /join/{key}", func(w http.ResponseWriter, r *http.Request) {
		key := r.PathValue("key")
		found, err := s.School.Opens(key)
		if p := s.placeOf(r); err != nil || class.IsGuessable(key) {
			s.serveEntrance(w, r, http.StatusNotFound, web.Entrance{Problem: "That link opens no class. The class may have ended."})
		} else if p != nil && p.Record().Class == found.Plan.ID && !p.Record().Presenter {
			http.Redirect(w, r, "/", http.StatusSeeOther)
		} else {
			s.serveEntrance(w, r, http.StatusOK, web.Entrance{Key: key, Class: found.Plan.Name})
		}
	})
}

func (s *shared) serveEntrance(w http.ResponseWriter, r *http.Request, code int, entrance web.Entrance) {
	showing, _ := s.showing.Get()
	entrance.Mode, entrance.Limit, entrance.Idle, entrance.HasShowing = s.Mode, s.Hall.Limit, s.Hall.Idle, showing != nil
	servePage(w, r, code, func(nonce string) templ.Component { return web.EntrancePage(nonce, entrance) })
}

func (s *shared) serveJoin(w http.ResponseWriter, r *http.Request) {
	var request wire.Join
	var p *hall.Place
	err := decode(w, r, &request)
	if err == nil && s.Mode == wire.ModeDemo {
		p, err = s.joinDemo(r)
	} else if err == nil {
		p, err = s.joinClass(r, request)
	}
	switch {
	case errors.As(err, new(tooMany)):
		w.Header().Set("Retry-After", "5")
		stream.Fail(w, http.StatusTooManyRequests, "%v", err)
	case err != nil:
		stream.Fail(w, http.StatusBadRequest, "%v", err)
	default:
		s.signIn(w, r, seatCookie, p.Record().Token)
		stream.Reply(w, http.StatusOK, s.School.Presence(p))
	}
}

// tooMany is the error of a request that a limit refuses for now.
type tooMany string

func (t tooMany) Error() string { return string(t) }

func (s *shared) joinClass(r *http.Request, request wire.Join) (*hall.Place, error) {
	var found store.Class
	open := func() (err error) {
		found, err = s.School.Opens(request.Code)
		return err
	}
	// The key in a link cannot be guessed, so no run of wrong codes locks it out.
	var err error
	if class.IsGuessable(request.Code) {
		err = s.clients.guess(r, open)
	} else {
		err = open()
	}
	if err != nil {
		return nil, err
	}
	return s.School.Join(found.Plan.ID, request.Name)
}

func (s *shared) joinDemo(r *http.Request) (*hall.Place, error) {
	if p := s.placeOf(r); p != nil {
		return p, nil
	}
	if load, _ := s.Hall.Load(); load.Queued >= maxQueue {
		return nil, tooMany("the queue is full; try again later")
	}
	return s.clients.seat(r, s.SeatsPerClient, func() (*hall.Place, error) { return s.Hall.Admit(store.Seat{}) })
}

// serveShowing serves a recording, which has its own policy within, to the landing page's frame.
// The sandbox directive gives it an origin of its own.
func (s *shared) serveShowing(w http.ResponseWriter, _ *http.Request) {
	page, _ := s.showing.Get()
	if page == nil {
		stream.Fail(w, http.StatusServiceUnavailable, "the recording is being made; try again in a moment")
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "sandbox allow-scripts; frame-ancestors 'self'")
	// A browser refuses to open a sandboxed page by itself if it has this header.
	w.Header().Del("Cross-Origin-Opener-Policy")
	_, _ = w.Write(page)
}
