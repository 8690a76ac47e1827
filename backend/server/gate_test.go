package server

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"controlplane.example/playground/backend/seat"
)

const home = "http://127.0.0.1:7480"

func ask(handler http.Handler, method, url string, headers ...string) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, url, nil)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, request)
	return answer
}

func TestOnlyTheLearnersPageAndProgramsGetIn(t *testing.T) {
	gate := NewGate("0.0.0.0", 7480)
	handler := New(seat.New(nil, nil), nil, gate)
	cookie, socket := []string{"Cookie", "playground-7480=" + gate.Token}, []string{"Connection", "Upgrade", "Upgrade", "websocket"}
	for _, route := range []string{
		"GET /api/status", "GET /api/access", "GET /api/trace", "GET /api/logs/etcd-1",
		"SOCKET /api/feed", "SOCKET /api/terminal", "POST /api/apply", "POST /api/reset", "POST /api/traffic",
		"POST /api/nodes/add", "POST /api/nodes/resize", "POST /api/nodes/remove", "GET /",
		"GET /api/labs", "SOCKET /api/lab/watch", "POST /api/lab/start", "POST /api/lab/solve",
	} {
		method, path, _ := strings.Cut(route, " ")
		acts := method != "GET"
		var usual []string
		if method == "SOCKET" {
			method, usual = "GET", socket
		}
		refused := func(want int, url string, headers ...string) {
			t.Helper()
			if answer := ask(handler, method, url, append(headers, usual...)...); answer.Code != want || strings.Contains(answer.Body.String(), gate.Token) {
				t.Errorf("%s at %s with %q: %d, want %d", route, url, headers, answer.Code, want)
			}
		}
		refused(401, home+path)
		refused(401, home+path+"?token=wrong", "Origin", home, "Cookie", "playground-7480=wrong", "Authorization", "Bearer ")
		for _, host := range []string{"rebound.example:7480", "127.0.0.1:7481", "127.0.0.1", "localhost.example:7480", "0.0.0.0:7480"} {
			refused(403, "http://"+host+path, append(cookie, "Origin", "http://"+host)...)
		}
		for _, origin := range []string{"http://other.example", "http://127.0.0.1:7481", "http://localhost:7480", "https://127.0.0.1:7480", "null"} {
			refused(403, home+path, append(cookie, "Origin", origin)...)
		}
		if acts {
			refused(403, home+path, cookie...)
		}
	}
	for _, host := range []string{home, "http://localhost:7480", "http://[::1]:7480"} {
		for _, headers := range [][]string{cookie, {"Authorization", "Bearer " + gate.Token}} {
			if code := ask(handler, "GET", host+"/api/status", headers...).Code; code != http.StatusOK {
				t.Errorf("%s with %s: %d", host, headers[0], code)
			}
		}
	}
	if code := ask(handler, "GET", home+"/api/reset", cookie...).Code; code != http.StatusMethodNotAllowed {
		t.Errorf("a GET of reset got %d", code)
	}
}

func TestLinkIsSwappedForACookie(t *testing.T) {
	gate := NewGate("127.0.0.1", 7480)
	handler := New(seat.New(nil, nil), nil, gate)
	for _, link := range []string{gate.Link(), gate.Link(), gate.OneTimeLink()} {
		answer := ask(handler, "GET", link)
		cookie, err := http.ParseSetCookie(answer.Header().Get("Set-Cookie"))
		if err != nil || !cookie.HttpOnly || answer.Header().Get("Location") != "/" {
			t.Fatalf("%s: %v", link, answer.Header())
		}
		page := ask(handler, "GET", home+"/", "Cookie", cookie.Name+"="+cookie.Value)
		if policy := page.Header().Get("Content-Security-Policy"); page.Code != http.StatusOK || !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("the page came with %d and the policy %q", page.Code, policy)
		}
	}
	if code := ask(handler, "GET", gate.OneTimeLink()).Code; code != http.StatusUnauthorized {
		t.Errorf("the one-time link got %d the second time", code)
	}
}
