package class

import (
	"encoding/json"
	"net/http"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/testbed/browser"
	"controlplane.example/playground/backend/wire"
)

func TestTheDemoFromLandingToItsEnd(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "data")
	h := testbed.StartHall(t, dir, "--mode", "demo", "--seats", "1", "--seats-per-client", "1", "--trusted-proxy", "127.0.0.1/32")
	visitor := arrive(t, h.URL)
	visitor.WaitForText("#join", "30 minutes")
	visitor.review("landing")
	if code, _ := call(t, h.As(""), "", "GET /desk"); code != http.StatusNotFound {
		t.Errorf("the demo has a desk: %d", code)
	}
	showing := h.AwaitShowing(t)
	awaitNothingLeft(t, h)
	if run := testbed.Unpack(t, showing); !strings.Contains(run, `"workload":{"desired":3,"ready":3}`) || !strings.Contains(run, `"stage":"proxy"`) {
		t.Error("the recording ends before the example is ready")
	}
	checkShowingLoops(t, h)

	visitor.press("#join-button")
	visitor.WaitForPage("#countdown")
	visitor.WaitForText("#countdown", "29:")
	visitor.WaitUntilUsable()
	visitor.review("countdown")
	visitor.press("#open-link")
	visitor.press("#link-dialog .secret-link summary")
	token := path.Base(visitor.Text("#link-dialog code"))
	visitor.Do(chromedp.Navigate("about:blank"))
	checkCaps(t, h)

	// The first seat keeps its half hour, and with it the only room.
	h.Stop()
	h = testbed.StartHall(t, dir, "--mode", "demo", "--seats", "1", "--limit", "2s")
	if h.AwaitShowing(t) != showing {
		t.Error("the next start did not show the same recording")
	}
	first := h.As(token)
	first.Socket(t, "/api/presence")
	first.Send(t, "/api/wake", nil, nil)
	visitor.ExpectEviction()
	visitor.Do(chromedp.Navigate(h.Join(t, "", "").Link))
	visitor.WaitForText("#rest", "next in the queue")
	visitor.expect(`document.querySelector("#countdown").hidden`)
	visitor.review("queue")
	visitor.press("#open-sign-out")
	visitor.press("#sign-out")
	visitor.WaitForPage("#arrival")

	second := h.Join(t, "", "")
	presence := second.Socket(t, "/api/presence")
	visitor.Do(chromedp.Navigate(second.Link))
	visitor.WaitForText("#rest", "next in the queue")
	first.Send(t, "/api/sign-out", struct{}{}, nil)
	if last := testbed.Hear(t, presence, func(p wire.Presence) bool { return p.Gone }); last.Ends.IsZero() || last.Now.Before(last.Ends) {
		t.Errorf("the seat went at %s, and was to end at %s", last.Now, last.Ends)
	}
	visitor.WaitForPage("#arrival")
	visitor.WaitForText("#arrival", "Your time is up")
	visitor.Do(chromedp.Navigate("about:blank"))
	awaitNothingLeft(t, h)
}

func checkShowingLoops(t *testing.T, h testbed.Hall) {
	t.Run("the landing page plays it", func(t *testing.T) {
		landing := browser.Visit(t, h.URL)
		frame := person{landing.Frame()}
		frame.WaitForText("#mode-text", "Slowed recording")
		frame.expect(`origin === "null" && document.body.scrollHeight <= innerHeight && document.body.scrollWidth <= innerWidth`)
		person{landing}.expect(`document.querySelector(".showing").getBoundingClientRect().bottom <= innerHeight`)
		landing.Shoot("landing-with-showing")
		// In one look, since the end lasts only until the next round.
		frame.SkipUntil(`document.querySelector("#mode-text").textContent.includes("End of the recording")`)
		frame.WaitForText("#mode-text", "Slowed recording")
	})
}

// checkCaps needs a full server with one seat for each client, so that its seats only queue.
func checkCaps(t *testing.T, h testbed.Hall) {
	join := func(client string) (seat *testbed.Playground, refusal string) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, h.URL+"/join", strings.NewReader("{}"))
		request.Header.Set("X-Forwarded-For", client)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		var answer struct{ Link, Error string }
		if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
			t.Fatal(err)
		}
		return h.As(path.Base(answer.Link)), answer.Error
	}
	for range 3 {
		seat, first := join("2001:db8::1")
		if _, second := join("2001:db8::2"); first != "" || !strings.Contains(second, "which is the limit") {
			t.Fatalf("one client's two seats: %q, %q", first, second)
		}
		seat.Send(t, "/api/sign-out", struct{}{}, nil)
	}
	if _, refusal := join("2001:db8::1"); !strings.Contains(refusal, "try again in a minute") {
		t.Errorf("a fourth seat in a row: %q", refusal)
	}
}
