package server

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"

	"controlplane.example/playground/backend/stream"
)

// Gate decides who gets in. The terminal is a shell on the user's machine, so
// every other site that the browser has open counts as a stranger.
type Gate struct {
	// Token signs in, in a link or as a bearer token, until the server stops.
	Token string

	Origins

	// cookie has the port in its name, since a browser shares cookies among ports.
	cookie string
	ticket string
	used   atomic.Bool
}

// NewGate returns the gate for a server that was asked to listen on host, and got port.
func NewGate(host string, port int) *Gate {
	return &Gate{Token: rand.Text(), Origins: LocalOrigins("http", host, port), ticket: rand.Text(), cookie: "playground-" + strconv.Itoa(port)}
}

// Link signs a browser in.
func (g *Gate) Link() string { return g.URL() + "/?token=" + g.Token }

// OneTimeLink signs in once. It is for a browser's command line, which other
// users of the machine can read.
func (g *Gate) OneTimeLink() string { return g.URL() + "/?token=" + g.ticket }

func (g *Gate) signedIn(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !g.knows(r) {
			stream.Fail(w, http.StatusUnauthorized, "not signed in: open the link that the playground printed when it started")
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (g *Gate) knows(r *http.Request) bool { return g.hasCookie(r) || g.hasBearer(r) }

func (g *Gate) hasBearer(r *http.Request) bool {
	return same(bearer(r), g.Token)
}

func (g *Gate) hasCookie(r *http.Request) bool {
	return slices.ContainsFunc(r.CookiesNamed(g.cookie), func(c *http.Cookie) bool { return same(c.Value, g.Token) })
}

// swapToken sets the cookie if the URL holds a valid token.
func (g *Gate) swapToken(w http.ResponseWriter, r *http.Request) bool {
	token := r.URL.Query().Get("token")
	valid := same(token, g.Token) || same(token, g.ticket) && !g.used.Swap(true)
	if valid {
		// Lax, since Strict would be withheld after a link in a web-based editor.
		http.SetCookie(w, &http.Cookie{Name: g.cookie, Value: g.Token, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
	}
	return valid
}
