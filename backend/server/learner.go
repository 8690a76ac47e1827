package server

import (
	"context"
	"iter"
	"net/http"
	"reflect"
	"time"

	"controlplane.example/playground/backend/hall"
	"controlplane.example/playground/backend/store"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
	"controlplane.example/playground/web"
)

type learnerHandler func(*hall.Place, http.ResponseWriter, *http.Request)

// asLearner serves a request within its seat's budget, and no longer than the seat lasts.
func (s *shared) asLearner(serve learnerHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		p := s.placeOf(r)
		if p == nil {
			stream.Fail(w, http.StatusUnauthorized, "you have no seat here: open your personal link, or join again")
			return
		}
		r, end := during(r, p.Life)
		defer end()
		release, err := s.budgetOf(p).spend(r)
		if err != nil {
			w.Header().Set("Retry-After", "1")
			stream.Fail(w, http.StatusTooManyRequests, "%v", err)
			return
		}
		defer release()
		serve(p, w, r)
	}
}

func (s *shared) routeLearner() {
	for _, route := range benchRoutes {
		if route.pattern == "POST /lab/solve" && s.Mode == wire.ModeClass {
			// It would pass a lab with no hint on the instructor's books.
			route.serve = serveNothing
		}
		s.handle(route.at("/api"), s.asLearner(func(p *hall.Place, w http.ResponseWriter, r *http.Request) {
			route.serve(bench{seat: p.Seat, course: p.Course, depth: 1}, w, r)
		}))
	}
	s.handle("GET /api/presence", s.asLearner(func(p *hall.Place, w http.ResponseWriter, r *http.Request) {
		tell(w, r, func(ctx context.Context) iter.Seq[wire.Presence] { return s.presences(ctx, p) })
	}))
	s.handle("POST /api/wake", s.asLearner(func(p *hall.Place, w http.ResponseWriter, _ *http.Request) {
		p.Wake()
		stream.Reply(w, http.StatusOK, s.School.Presence(p))
	}))
	s.handle("POST /api/hand", s.asLearner(func(p *hall.Place, w http.ResponseWriter, r *http.Request) {
		answer(w, r, func(hand wire.Hand) (wire.Hand, error) {
			if hand.Raised == !p.Record().Hand.IsZero() {
				return hand, nil
			}
			return hand, p.Update(func(seat *store.Seat) {
				if seat.Hand = (time.Time{}); hand.Raised {
					seat.Hand = time.Now()
				}
			})
		})
	}))
	s.handle("POST /api/sign-out", s.asLearner(func(p *hall.Place, w http.ResponseWriter, r *http.Request) {
		answer(w, r, func(none struct{}) (struct{}, error) {
			if s.signIn(w, r, seatCookie, ""); s.Mode == wire.ModeDemo {
				return none, p.Remove()
			}
			return none, nil
		})
	}))
}

// presences counts as an open page for as long as it is read.
func (s *shared) presences(ctx context.Context, p *hall.Place) iter.Seq[wire.Presence] {
	return func(yield func(wire.Presence) bool) {
		defer p.Visit()()
		for told := new(wire.Presence); ; {
			_, hallNews := s.Hall.News.Get()
			_, classNews := s.School.Classes.Get()
			_, labNews := p.Course.State.Get()
			isLast := ctx.Err() != nil
			if presence := s.School.Presence(p); !reflect.DeepEqual(&presence, told) {
				told = new(presence)
				if presence.Now = time.Now(); !yield(presence) {
					return
				}
			}
			if isLast {
				return
			}
			select {
			case <-hallNews:
			case <-classNews:
			case <-labNews:
			case <-ctx.Done():
			}
		}
	}
}

// routeFollower shows a class its presenter's seat, while the instructor allows it.
func (s *shared) routeFollower() {
	presenter := func(p *hall.Place) *hall.Place {
		if class, _ := s.School.Class(p.Record().Class); class.Plan.Presenting {
			return s.School.Presenter(class.Plan.ID)
		}
		return nil
	}
	s.handle("GET /follow/{$}", func(w http.ResponseWriter, r *http.Request) {
		if p := s.placeOf(r); p == nil || presenter(p) == nil {
			http.Redirect(w, r, "/", http.StatusSeeOther)
			return
		}
		serveWorkbench(w, r, web.Setting{Mode: s.Mode, Base: web.FollowBase, Viewing: "your instructor"})
	})
	s.view(web.FollowBase, func(w http.ResponseWriter, r *http.Request, serve func(*hall.Place, *http.Request)) {
		s.asLearner(func(p *hall.Place, w http.ResponseWriter, r *http.Request) {
			shown := presenter(p)
			if shown == nil {
				stream.Fail(w, http.StatusForbidden, "your instructor is not presenting")
				return
			}
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			go func() {
				for range s.School.Classes.Follow(ctx) {
					if presenter(p) == nil {
						cancel()
					}
				}
			}()
			serve(shown, r.WithContext(ctx))
		})(w, r)
	})
}
