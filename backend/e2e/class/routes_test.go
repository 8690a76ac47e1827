package class

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"controlplane.example/playground/backend/server"
	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

// Each route is in just one of these lists. A seat's routes stand without their prefix.
var (
	openRoutes = split(`GET /{$}, GET /assets/, GET /healthz, GET /seat/{token}, GET /join/{key}, POST /join, GET /follow/{$}, GET /showing`)
	deskRoutes = split(`GET /desk, GET /desk/api/state, GET /desk/api/watch, GET /desk/api/labs, GET /desk/api/faults, GET /desk/api/qr,
		GET /desk/api/results, POST /desk/api/plan, POST /desk/api/order, POST /desk/api/sign-out, GET /watch/{seat}/{$}`)
	viewableRoutes = split(`GET /status, GET /feed, GET /terminal, GET /logs/{name}, GET /object, GET /object/difference, GET /object/log,
		GET /profile, GET /faults, GET /signals, GET /steps, GET /steps/breakpoints, GET /steps/preview, GET /etcd/members, POST /etcd/keys,
		POST /etcd/value, GET /labs, GET /labs/glossary, GET /lab, GET /lab/watch, GET /recording`)
	ownRoutes = split(`GET /, POST /, GET /presence, POST /wake, POST /hand, POST /sign-out, GET /trace, GET /reset, POST /reset,
		GET /checkpoints, POST /checkpoints/restore, POST /checkpoints/save, POST /checkpoints/delete,
		POST /lab/start, POST /lab/answer, POST /lab/help, POST /lab/next, POST /lab/retry, POST /lab/leave,
		GET /access, GET /access/next, GET /ready, GET /diagnostics, GET /certificates, POST /certificates/renew, GET /containers, GET /oidc, POST /oidc/token,
		GET /file, POST /file, GET /files, POST /apply, POST /dry-run, POST /check, POST /complete, POST /edits/end, POST /terminals/open, POST /terminals/close,
		POST /break, POST /heal, POST /heal/all, POST /flags, POST /members/retire, POST /members/start, POST /nodes/add, POST /nodes/remove,
		POST /nodes/resize, POST /steps, POST /steps/release, POST /traffic`)
	closedRoutes = split(`POST /lab/solve, GET /site, GET /site/, POST /site/, GET /site/activity, POST /site/findings, POST /site/open, POST /site/reveal,
		POST /site/rulings, POST /site/script, POST /site/settle, POST /site/step`)
	socketRoutes = split(`GET /feed, GET /terminal, GET /lab/watch, GET /presence, GET /desk/api/watch`)
)

func split(list string) []string { return regexp.MustCompile(`,\s+`).Split(list, -1) }

func TestEveryRouteIsKnown(t *testing.T) {
	var patterns []string
	for _, mode := range []wire.Mode{wire.ModeClass, wire.ModeDemo} {
		for _, pattern := range server.NewShared(server.SharedConfig{Mode: mode}).Patterns {
			route := regexp.MustCompile(` (/follow|/watch/\{seat\})?/api/`).ReplaceAllString(pattern, " /")
			if patterns = append(patterns, route); strings.Contains(pattern, "/api/") && !strings.Contains(pattern, " /api/") && !slices.Contains(slices.Concat(viewableRoutes, deskRoutes), route) {
				t.Errorf("%s lets a viewer in", pattern)
			}
		}
	}
	files, _ := filepath.Glob(filepath.Join(testbed.Root, "backend", "sandbox", "*.go"))
	for _, file := range files {
		text, _ := os.ReadFile(file)
		for _, match := range regexp.MustCompile(`"((?:GET|POST|PUT|PATCH|DELETE) /[^"]*)"`).FindAllSubmatch(text, -1) {
			// The terminal's own API has the prefix.
			patterns = append(patterns, strings.Replace(string(match[1]), " /api/", " /", 1))
		}
	}
	known := slices.Concat(openRoutes, deskRoutes, viewableRoutes, ownRoutes, closedRoutes, []string{"GET /metrics"})
	for _, pattern := range patterns {
		if !slices.Contains(known, pattern) {
			t.Errorf("decide who may call %s, and add it to a list", pattern)
		}
	}
	for _, route := range known {
		if !slices.Contains(patterns, route) {
			t.Errorf("%s is no route", route)
		}
	}
}

// call returns the status, and the start of an error. The body of a POST is cut short, so that it changes nothing.
func call(t *testing.T, who *testbed.Playground, prefix, route string, headers ...string) (int, string) {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	var body io.Reader
	if method == http.MethodPost {
		body = strings.NewReader("{")
	}
	request, _ := http.NewRequestWithContext(t.Context(), method, who.URL+prefix+strings.NewReplacer("{$}", "", "{name}", "etcd-1").Replace(path), body)
	if who.Token != "" {
		headers = append(headers, "Authorization", "Bearer "+who.Token)
	}
	if slices.Contains(socketRoutes, route) {
		headers = append(headers, "Connection", "Upgrade", "Upgrade", "websocket", "Sec-WebSocket-Version", "13", "Sec-WebSocket-Key", strings.Repeat("A", 22)+"==")
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatalf("%s%s: %v", prefix, route, err)
	}
	defer response.Body.Close()
	var text []byte
	if response.StatusCode >= http.StatusBadRequest {
		text, _ = io.ReadAll(io.LimitReader(response.Body, 300))
	}
	return response.StatusCode, string(text)
}

func checkRoutes(t *testing.T, h testbed.Hall, class wire.Class, owner, other *testbed.Playground) {
	seat := h.Desk(t, class.Plan.ID).Learners[0].Seat
	watch := "/watch/" + seat + "/api"
	people := map[string]*testbed.Playground{"nobody": h.As(""), "another learner": other, "the instructor": h.Playground, "the operator": operator(t, h)}
	admits := func(prefix, route, admitted string) {
		t.Helper()
		for name, who := range people {
			code, text := call(t, who, prefix, route)
			isIn := !slices.Contains([]int{401, 403, 404, 405, 429}, code) || name == admitted && slices.Contains([]string{"GET /", "POST /", "GET /reset"}, route) && code >= 404
			if isIn != (name == admitted) || isIn && slices.Contains(socketRoutes, route) && code != http.StatusSwitchingProtocols {
				t.Errorf("%s under %q as %s: %d %s", route, prefix, name, code, text)
			}
		}
	}
	admits("", "GET /metrics", "the operator")
	if metrics := fetch(t, operator(t, h), "/metrics"); !strings.Contains(metrics, `playground_sandboxes{state="awake"} 2`) {
		t.Errorf("the metrics are:\n%s", metrics)
	}
	for _, route := range deskRoutes {
		admits("", strings.Replace(route, "{seat}", seat, 1), "the instructor")
	}
	for _, route := range viewableRoutes {
		admits(watch, route, "the instructor")
		admits("/follow/api", route, "")
	}
	class.Plan.Presenting = true
	h.Send(t, "/desk/api/plan", class.Plan, nil)
	for _, route := range slices.Concat(viewableRoutes, ownRoutes, closedRoutes) {
		switch {
		case slices.Contains(viewableRoutes, route):
			admits("/follow/api", route, "another learner")
		case route != "GET /":
			admits("/follow/api", route, "")
			admits(watch, route, "")
		}
		// No route under /api names a seat, so a learner reaches only their own.
		admits("/api", route, map[bool]string{false: "another learner"}[slices.Contains(closedRoutes, route)])
	}
	for _, path := range []string{"/%61pi/status/../access", "/api/logs/..%2Faccess", "/api/logs/%2E%2E/access"} {
		if code, _ := call(t, h.Playground, "/watch/"+seat, "GET "+path); code == http.StatusOK {
			t.Errorf("the instructor got %s", path)
		}
	}
	for _, route := range []string{"GET /{$}", "GET /healthz", "GET /assets/style.css"} {
		if code, text := call(t, h.As(""), "", route); code != http.StatusOK {
			t.Errorf("%s: %d %s", route, code, text)
		}
	}
	for _, route := range []string{"GET /seat/" + seat, "GET /seat/" + h.Token, "GET /join/" + class.Code, "GET /showing"} {
		if code, _ := call(t, h.As(""), "", route); code != http.StatusNotFound {
			t.Errorf("%s: %d", route, code)
		}
	}

	// Another site can make a browser send the cookie, but not the right Origin or Host.
	cookie := "playground-seat-" + h.URL[strings.LastIndex(h.URL, ":")+1:] + "=" + owner.Token
	for _, route := range []string{"POST /wake", "GET /terminal"} {
		for _, headers := range [][]string{{}, {"Origin", "http://other.example"}, {"Origin", "null"}, {"Origin", "http://other.example", "Host", "other.example"}} {
			if code, _ := call(t, h.As(""), "/api", route, append(headers, "Cookie", cookie)...); code != http.StatusForbidden {
				t.Errorf("%s with %q: %d", route, headers, code)
			}
		}
		if code, text := call(t, h.As(""), "/api", route, "Cookie", cookie, "Origin", h.URL); code > http.StatusOK {
			t.Errorf("%s from the page: %d %s", route, code, text)
		}
	}
}
