package server

import (
	"context"
	"iter"
	"mime"
	"net/http"
	"time"

	"github.com/a-h/templ"
	"rsc.io/qr"

	"controlplane.example/playground/backend/course"
	"controlplane.example/playground/backend/hall"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
	"controlplane.example/playground/web"
)

const (
	// deskPeriod is how often the desk is brought up to date.
	deskPeriod = 300 * time.Millisecond
	// watchLinger is how long a learner is still told of a look that has ended, so that none is too short to see.
	watchLinger = 3 * time.Second
)

func (s *shared) asInstructor(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !s.isInstructor(r) {
			stream.Fail(w, http.StatusUnauthorized, "this needs the instructor's link, which the server prints when it starts")
			return
		}
		serve(w, r)
	}
}

func (s *shared) routeDesk() {
	s.handle("GET /desk", func(w http.ResponseWriter, r *http.Request) {
		switch {
		case same(r.URL.Query().Get("token"), s.Instructor):
			s.signIn(w, r, deskCookie, s.Instructor)
			http.Redirect(w, r, "/desk", http.StatusSeeOther)
		case s.isInstructor(r):
			servePage(w, r, http.StatusOK, func(nonce string) templ.Component { return web.DeskPage(nonce) })
		default:
			s.serveEntrance(w, r, http.StatusUnauthorized, web.Entrance{Problem: "The desk opens through the instructor's link, which the server prints when it starts."})
		}
	})
	for pattern, serve := range map[string]http.HandlerFunc{
		"GET /desk/api/state": func(w http.ResponseWriter, r *http.Request) {
			stream.Reply(w, http.StatusOK, s.School.Desk(r.URL.Query().Get("class")))
		},
		"GET /desk/api/watch": func(w http.ResponseWriter, r *http.Request) {
			tell(w, r, func(ctx context.Context) iter.Seq[wire.Desk] { return s.desks(ctx, r.URL.Query().Get("class")) })
		},
		"GET /desk/api/labs": func(w http.ResponseWriter, _ *http.Request) {
			stream.Reply(w, http.StatusOK, course.Catalogue(s.Hall.Shelves.Library(), nil, func(string) bool { return false }))
		},
		"POST /desk/api/plan": func(w http.ResponseWriter, r *http.Request) { answer(w, r, s.School.Plan) },
		"POST /desk/api/order": func(w http.ResponseWriter, r *http.Request) {
			answer(w, r, func(order wire.Order) (wire.Receipt, error) { return s.School.Carry(r.Context(), order) })
		},
		"POST /desk/api/sign-out": func(w http.ResponseWriter, r *http.Request) {
			s.signIn(w, r, deskCookie, "")
			stream.Reply(w, http.StatusOK, struct{}{})
		},
		"GET /desk/api/faults": s.ofClass(func(w http.ResponseWriter, r *http.Request, class store.Class) error {
			kinds, err := s.School.Faults(r.Context(), class.Plan.ID)
			if err == nil {
				stream.Reply(w, http.StatusOK, kinds)
			}
			return err
		}),
		"GET /desk/api/qr": s.ofClass(func(w http.ResponseWriter, _ *http.Request, class store.Class) error {
			code, err := qr.Encode(s.School.JoinLink(class), qr.M)
			if err == nil {
				w.Header().Set("Content-Type", "image/png")
				_, _ = w.Write(code.PNG())
			}
			return err
		}),
		"GET /desk/api/results": s.ofClass(func(w http.ResponseWriter, _ *http.Request, class store.Class) error {
			w.Header().Set("Content-Type", "text/csv; charset=utf-8")
			w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": class.Plan.Name + ".csv"}))
			return s.School.Results(w, class.Plan.ID)
		}),
	} {
		s.handle(pattern, s.asInstructor(serve))
	}
	s.handle("GET /watch/{seat}/{$}", func(w http.ResponseWriter, r *http.Request) {
		s.admitWatcher(w, r, func(p *hall.Place, r *http.Request) {
			serveWorkbench(w, r, web.Setting{Mode: s.Mode, Base: "/watch/" + p.ID, Viewing: p.Record().Name})
		})
	})
	s.view("/watch/{seat}", s.admitWatcher)
}

func (s *shared) ofClass(serve func(http.ResponseWriter, *http.Request, store.Class) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		class, err := s.School.Class(r.URL.Query().Get("class"))
		if err == nil {
			err = serve(w, r, class)
		}
		if err != nil {
			stream.Fail(w, http.StatusBadRequest, "%v", err)
		}
	}
}

func (s *shared) desks(ctx context.Context, class string) iter.Seq[wire.Desk] {
	return func(yield func(wire.Desk) bool) {
		for ticks := time.Tick(deskPeriod); yield(s.School.Desk(class)); {
			select {
			case <-ticks:
			case <-ctx.Done():
				return
			}
		}
	}
}

func (s *shared) admitWatcher(w http.ResponseWriter, r *http.Request, serve func(*hall.Place, *http.Request)) {
	s.asInstructor(func(w http.ResponseWriter, r *http.Request) {
		found := s.Hall.Places(func(seat store.Seat) bool { return seat.ID == r.PathValue("seat") })
		if len(found) == 0 {
			stream.Fail(w, http.StatusNotFound, "there is no such seat; it may have been removed")
			return
		}
		defer time.AfterFunc(watchLinger, found[0].Watch())
		serve(found[0], r)
	})(w, r)
}
