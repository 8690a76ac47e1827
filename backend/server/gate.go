package server

import (
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/gorilla/websocket"

	"controlplane.example/playground/backend/stream"
)

// Gate decides who gets in. The terminal is a shell on the user's machine, so
// every other site that the browser has open counts as a stranger.
type Gate struct {
	// Token signs in, in a link or as a bearer token, until the server stops.
	Token string

	// hosts is the allowlist. Links use the first.
	hosts []string
	// cookie has the port in its name, since a browser shares cookies among ports.
	cookie string
	ticket string
	used   atomic.Bool
}

// NewGate returns the gate for a server that was asked to listen on host, and got port.
func NewGate(host string, port int) *Gate {
	names := []string{"127.0.0.1", "localhost", "::1"}
	if ip, _ := netip.ParseAddr(host); host != "" && !ip.IsUnspecified() {
		names = slices.Insert(names, 0, strings.ToLower(host))
	}
	g := &Gate{Token: rand.Text(), ticket: rand.Text(), cookie: "playground-" + strconv.Itoa(port)}
	for _, name := range names {
		// Browsers leave the default port out.
		g.hosts = append(g.hosts, strings.TrimSuffix(net.JoinHostPort(name, strconv.Itoa(port)), ":80"))
	}
	return g
}

// URL is the server's address.
func (g *Gate) URL() string { return "http://" + g.hosts[0] }

// Link signs a browser in.
func (g *Gate) Link() string { return g.URL() + "/?token=" + g.Token }

// OneTimeLink signs in once. It is for a browser's command line, which other
// users of the machine can read.
func (g *Gate) OneTimeLink() string { return g.URL() + "/?token=" + g.ticket }

// guard refuses other hosts, which stops DNS rebinding, and other origins.
func (g *Gate) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")

		// Browsers name the origin of every socket and write. A program may leave
		// it out, but then it must bring the token itself, not a cookie.
		origin := r.Header.Get("Origin")
		acts := websocket.IsWebSocketUpgrade(r) || r.Method != http.MethodGet && r.Method != http.MethodHead
		switch {
		case !slices.Contains(g.hosts, strings.ToLower(r.Host)):
			stream.Fail(w, http.StatusForbidden, "this playground answers only at %s", g.URL())
		case origin != "" && origin != "http://"+r.Host, origin == "" && acts && g.hasCookie(r) && !g.hasBearer(r):
			stream.Fail(w, http.StatusForbidden, "the request does not come from this playground's page")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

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
	return same(r.Header.Get("Authorization"), "Bearer "+g.Token)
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

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
