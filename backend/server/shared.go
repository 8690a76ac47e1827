package server

import (
	"context"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"controlplane.example/playground/backend/class"
	"controlplane.example/playground/backend/hall"
	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
	"controlplane.example/playground/web"
)

// SharedConfig is what a server for many learners works with.
type SharedConfig struct {
	Mode   wire.Mode
	Hall   *hall.Hall
	School *class.School
	Origins
	// Instructor opens the desk, and Operator the metrics.
	Instructor, Operator string
	// Proxies are believed when they name a client in X-Forwarded-For.
	Proxies []netip.Prefix
	// SeatsPerClient bounds the demo seats of one client address.
	SeatsPerClient int
}

// Shared is the handler of a class or a demo.
type Shared struct {
	http.Handler
	// Patterns are all its routes.
	Patterns []string
	// Show gives the demo's landing page the recording that is kept in a file, and first makes one
	// if need be. It returns when it has, or ctx ends, and must do so before the hall closes.
	Show func(ctx context.Context, file string)
}

type shared struct {
	SharedConfig
	mux      *http.ServeMux
	patterns []string
	clients  clients
	// budgets holds a *budget for each *hall.Place.
	budgets sync.Map
	// showing is the recording on the demo's landing page.
	showing latest.Value[[]byte]
}

// The cookies of a learner and of the instructor.
const seatCookie, deskCookie = "playground-seat", "playground-desk"

// NewShared returns the handler for a hall that is open.
func NewShared(config SharedConfig) Shared {
	s := &shared{SharedConfig: config, mux: http.NewServeMux(), clients: clients{proxies: config.Proxies}}
	s.handle("GET /assets/", web.Assets().ServeHTTP)
	s.routeEntrance()
	s.routeLearner()
	if s.Mode == wire.ModeClass {
		s.routeFollower()
		s.routeDesk()
	}
	metrics := s.newMetrics()
	s.handle("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if !same(bearer(r), s.Operator) {
			stream.Fail(w, http.StatusUnauthorized, "the metrics need the operator's token, which is in server.json in the data directory")
			return
		}
		promhttp.HandlerFor(metrics.registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	})
	// A probe names the server by whatever address it has.
	front := http.NewServeMux()
	front.HandleFunc(healthPattern, s.serveHealth)
	front.Handle("/", s.guard(s.mux, func(r *http.Request) bool {
		return bearer(r) == "" && len(s.tokens(r, seatCookie))+len(s.tokens(r, deskCookie)) > 0
	}))
	return Shared{metrics.count(front), append(s.patterns, healthPattern), s.show}
}

func (s *shared) handle(pattern string, serve http.HandlerFunc) {
	s.patterns = append(s.patterns, pattern)
	s.mux.HandleFunc(pattern, serve)
}

// cookie returns an empty one. Its name has the port, since a browser shares cookies among ports. With
// TLS its prefix keeps other hosts of the domain from setting it.
func (s *shared) cookie(r *http.Request, name string) *http.Cookie {
	own := s.of(r)
	cookie := &http.Cookie{Name: name, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: strings.HasPrefix(own, "https:")}
	if port := own[strings.LastIndex(own, ":")+1:]; strings.Trim(port, "0123456789") == "" {
		cookie.Name += "-" + port
	}
	if cookie.Secure {
		cookie.Name = "__Host-" + cookie.Name
	}
	return cookie
}

// cookieLife is a term of classes, in seconds.
const cookieLife = 180 * 24 * 60 * 60

// signIn sets a cookie, or with no token clears it.
func (s *shared) signIn(w http.ResponseWriter, r *http.Request, name, token string) {
	cookie := s.cookie(r, name)
	if cookie.Value, cookie.MaxAge = token, cookieLife; token == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(w, cookie)
}

// tokens returns a request's bearer token, or else its cookies of a name.
func (s *shared) tokens(r *http.Request, name string) (tokens []string) {
	if token := bearer(r); token != "" {
		return []string{token}
	}
	for _, cookie := range r.CookiesNamed(s.cookie(r, name).Name) {
		tokens = append(tokens, cookie.Value)
	}
	return tokens
}

func (s *shared) placeOf(r *http.Request) *hall.Place {
	for _, token := range s.tokens(r, seatCookie) {
		if p := s.Hall.Find(token); p != nil {
			return p
		}
	}
	return nil
}

func (s *shared) isInstructor(r *http.Request) bool {
	return slices.ContainsFunc(s.tokens(r, deskCookie), func(token string) bool { return same(token, s.Instructor) })
}

// during returns a request that also ends with another context.
func during(r *http.Request, life context.Context) (_ *http.Request, end func()) {
	ctx, cancel := context.WithCancel(r.Context())
	stop := context.AfterFunc(life, cancel)
	return r.WithContext(ctx), func() {
		stop()
		cancel()
	}
}

// view routes all that a viewer may ask under a prefix. admit calls serve if the caller may look.
func (s *shared) view(prefix string, admit func(w http.ResponseWriter, r *http.Request, serve func(*hall.Place, *http.Request))) {
	for _, route := range benchRoutes {
		if route.isViewable {
			s.handle(route.at(prefix+"/api"), func(w http.ResponseWriter, r *http.Request) {
				admit(w, r, func(p *hall.Place, r *http.Request) {
					r, end := during(r, p.Life)
					defer end()
					route.serve(bench{seat: p.Seat, course: p.Course, depth: 1 + strings.Count(prefix, "/"), isViewer: true}, w, r)
				})
			})
		}
	}
}
