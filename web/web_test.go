package web_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/a-h/templ"

	"controlplane.example/playground/backend/wire"
	"controlplane.example/playground/web"
)

func render(t *testing.T, c templ.Component) string {
	t.Helper()
	var out strings.Builder
	if err := c.Render(t.Context(), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func get(target string, header http.Header) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodGet, target, nil)
	r.Header = header
	w := httptest.NewRecorder()
	web.Assets().ServeHTTP(w, r)
	return w
}

func TestPagesLinkOnlyToAssetsThatAreCachedForGood(t *testing.T) {
	html := render(t, web.Page("n", web.Setting{})) + render(t, web.SignIn())
	links := regexp.MustCompile(`(?:src|href)="([^"]*)"`).FindAllStringSubmatch(html, -1)
	if len(links) == 0 {
		t.Fatal("the pages link to nothing")
	}
	for _, link := range links {
		w := get(link[1], nil)
		if w.Code != http.StatusOK || w.Header().Get("Content-Type") == "" || !strings.Contains(w.Header().Get("Cache-Control"), "immutable") {
			t.Errorf("%s: status %d, headers %v", link[1], w.Code, w.Header())
		}
	}
	for _, mode := range []wire.Mode{wire.ModeClass, wire.ModeDemo} {
		html += render(t, web.Page("n", web.Setting{Mode: mode})) + render(t, web.EntrancePage("n", web.Entrance{Mode: mode}))
	}
	html += render(t, web.DeskPage("n"))
	if inline := regexp.MustCompile(`<style| style=| on[a-z]+=|<script[^>]*>[^<]`).FindString(html); inline != "" {
		t.Errorf("the markup has %q, which the content security policy refuses", inline)
	}
}

func TestTheLandingPageFramesOnlyARecordingThatExists(t *testing.T) {
	for _, has := range []bool{true, false} {
		html := render(t, web.EntrancePage("n", web.Entrance{Mode: wire.ModeDemo, Limit: 90 * time.Minute, Idle: time.Hour, HasShowing: has}))
		if strings.Contains(html, `src="/showing"`) != has || !strings.Contains(html, "90 minutes") || !strings.Contains(html, "1 hour without") {
			t.Errorf("with a recording: %v\n%s", has, html)
		}
	}
}

func TestAssetsAreCompressedAndRevalidated(t *testing.T) {
	plain := get("/assets/main.js?v=old", http.Header{"Accept-Encoding": {"gzip;q=0"}})
	if got := plain.Header().Get("Cache-Control"); got != "no-cache" {
		t.Errorf("a stale version has Cache-Control %q", got)
	}
	packed := get("/assets/main.js", http.Header{"Accept-Encoding": {"br, gzip"}})
	r, err := gzip.NewReader(packed.Body)
	if err != nil {
		t.Fatal(err)
	}
	if body, err := io.ReadAll(r); err != nil || !bytes.Equal(body, plain.Body.Bytes()) {
		t.Errorf("the compressed body differs from the plain one: %v", err)
	}
	again := get("/assets/main.js", http.Header{"If-None-Match": {plain.Header().Get("ETag")}})
	if again.Code != http.StatusNotModified {
		t.Errorf("revalidation got status %d", again.Code)
	}
}

func TestAssetsHasNoListingAndNothingElse(t *testing.T) {
	for _, target := range []string{"/assets/", "/assets/dist/main.js", "/assets/../assets.go", "/assets/missing.js"} {
		if w := get(target, nil); w.Code != http.StatusNotFound {
			t.Errorf("%s: status %d", target, w.Code)
		}
	}
}
