package rewatch

import (
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

// restarting is down for a minute, starting for another, and then has forgotten its past.
type restarting struct{ since time.Time }

func (s restarting) RoundTrip(*http.Request) (*http.Response, error) {
	switch age := time.Since(s.since); {
	case age < time.Minute:
		return nil, syscall.ECONNREFUSED
	case age < 2*time.Minute:
		return &http.Response{StatusCode: http.StatusTooManyRequests, Body: http.NoBody}, nil
	}
	return &http.Response{StatusCode: http.StatusGone, Body: http.NoBody}, nil
}

func TestOnlyAWatchWaitsForTheServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for path, want := range map[string]time.Duration{"/api/v1/pods": 0, "/api/v1/pods?watch=true": 2 * time.Minute} {
			began := time.Now()
			response, err := Wrap(restarting{began}).RoundTrip(httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
			if err == nil {
				response.Body.Close()
			}
			if waited := time.Since(began); waited != want || (err == nil) != (want > 0) {
				t.Errorf("%s ends after %s with %v, want %s", path, waited, err, want)
			}
		}
	})
}
