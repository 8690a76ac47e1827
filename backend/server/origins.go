package server

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gorilla/websocket"

	"controlplane.example/playground/backend/stream"
)

// Origins is the allowlist of a server's addresses, each as SCHEME://HOST. Links use the first.
type Origins []string

// LocalOrigins returns those of a server that was asked to listen on host, and got port.
func LocalOrigins(scheme, host string, port int) (origins Origins) {
	names := []string{"127.0.0.1", "localhost", "::1"}
	if ip, _ := netip.ParseAddr(host); host != "" && !ip.IsUnspecified() {
		names = slices.Insert(names, 0, host)
	}
	for _, name := range names {
		origins = append(origins, origin(scheme, net.JoinHostPort(name, strconv.Itoa(port))))
	}
	return origins
}

// ParseOrigin returns an address as a browser would name it.
func ParseOrigin(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.User != nil {
		return "", fmt.Errorf("%q is not an address without a path, such as http://192.168.1.20:7480 or https://class.example.org", address)
	}
	return origin(u.Scheme, u.Host), nil
}

// origin leaves the default port out, as browsers do.
func origin(scheme, host string) string {
	return scheme + "://" + strings.TrimSuffix(strings.ToLower(host), map[string]string{"http": ":80", "https": ":443"}[scheme])
}

// URL is the server's address.
func (o Origins) URL() string { return o[0] }

// of returns the origin that a request is addressed to, or "".
func (o Origins) of(r *http.Request) string {
	for _, known := range o {
		if scheme, _, _ := strings.Cut(known, "://"); known == origin(scheme, r.Host) {
			return known
		}
	}
	return ""
}

// guard refuses other hosts, which stops DNS rebinding, and other origins.
func (o Origins) guard(next http.Handler, restsOnCookie func(*http.Request) bool) http.Handler {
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
		own, from := o.of(r), r.Header.Get("Origin")
		acts := websocket.IsWebSocketUpgrade(r) || r.Method != http.MethodGet && r.Method != http.MethodHead
		switch {
		case own == "":
			stream.Fail(w, http.StatusForbidden, "this playground answers only at %s", o.URL())
		case from != "" && from != own, from == "" && acts && restsOnCookie(r):
			stream.Fail(w, http.StatusForbidden, "the request does not come from this playground's page")
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func bearer(r *http.Request) string {
	// A proxy may ask for a password of its own, which browsers send along like a cookie.
	if token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "); isBearer {
		return token
	}
	return ""
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
