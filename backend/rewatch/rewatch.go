// Package rewatch lets a client's watches resume within a second of the API server's
// return. Left to itself, an informer backs off until it tries only every 30 to 60 s.
package rewatch

import (
	"net/http"
	"slices"
	"time"
)

const period = time.Second

// passing are the answers of a server that is starting, or to a certificate that awaits renewal.
var passing = []int{http.StatusUnauthorized, http.StatusTooManyRequests, http.StatusServiceUnavailable}

// Wrap repeats a watch that cannot begin, until its context ends. Other requests pass as they are.
func Wrap(next http.RoundTripper) http.RoundTripper { return transport{next} }

type transport struct{ next http.RoundTripper }

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) {
	for {
		response, err := t.next.RoundTrip(r)
		if r.URL.Query().Get("watch") != "true" || err == nil && !slices.Contains(passing, response.StatusCode) {
			return response, err
		}
		if err == nil {
			response.Body.Close()
		}
		select {
		case <-r.Context().Done():
			return nil, r.Context().Err()
		case <-time.After(period):
		}
	}
}

// WrappedRoundTripper lets client-go find the connections underneath.
func (t transport) WrappedRoundTripper() http.RoundTripper { return t.next }
