package class

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"k8s.io/client-go/util/cert"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/testbed/browser"
	"controlplane.example/playground/backend/wire"
)

// keepAwake acts as a learner at work, until stop is called.
func keepAwake(t *testing.T, learner *testbed.Playground) (stop func()) {
	quit, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for ticks := time.Tick(200 * time.Millisecond); ; {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, learner.URL+"/api/wake", nil)
			request.Header.Set("Authorization", "Bearer "+learner.Token)
			if response, err := http.DefaultClient.Do(request); err == nil {
				response.Body.Close()
			}
			select {
			case <-ticks:
			case <-quit:
				return
			case <-t.Context().Done():
				return
			}
		}
	}()
	return func() {
		close(quit)
		<-done
	}
}

func TestAFullServerQueuesAndAnIdleSeatSleeps(t *testing.T) {
	t.Parallel()
	h := testbed.StartHall(t, filepath.Join(t.TempDir(), "data"), "--seats", "1", "--spares", "1", "--idle", "5s",
		"--lessons", filepath.Join(testbed.Root, "backend", "e2e", "course", "testdata"))
	class := h.NewClass(t, wire.ClassPlan{Name: "Small"})
	testbed.Hear(t, h.Socket(t, "/desk/api/watch"), func(d wire.Desk) bool { return d.Load.Spare == 1 })
	one := h.Join(t, class.Code, "One")
	stop := keepAwake(t, one)
	if load := h.Desk(t, "").Load; load.Awake != 1 || load.Spare != 0 {
		t.Errorf("the spare was not taken: %+v", load)
	}
	two := h.Join(t, class.Code, "Two")
	waiting := two.Socket(t, "/api/presence")
	testbed.Hear(t, waiting, func(p wire.Presence) bool { return p.Queue == 1 })
	one.Send(t, "/api/lab/start", wire.LabStart{ID: "drill", Confirm: true}, nil)
	taking := one.Socket(t, "/api/lab/watch")
	testbed.Hear(t, taking, func(s wire.LabState) bool { return s.Phase == wire.LabActive })
	one.Send(t, "/api/lab/answer", wire.LabMove{}, nil)
	one.Send(t, "/api/lab/next", wire.LabMove{}, nil)
	run(t, one, "kubectl create configmap mine; echo kept-$((6*7)) | tee note", "kept-42")
	two.AwaitPhase(t, wire.PhaseQueued)

	stop()
	testbed.Hear(t, waiting, func(p wire.Presence) bool { return p.Queue == 0 })
	one.AwaitPhase(t, wire.PhaseAsleep)
	keepAwake(t, one)
	one.AwaitPhase(t, wire.PhaseReady)
	run(t, one, "cat note; kubectl get configmap mine -o name; kubectl scale deployment web --replicas=2", `(?s)kept-42.*configmap/mine.*scaled`)
	testbed.Hear(t, taking, func(s wire.LabState) bool { return len(s.Steps) == 2 && s.Steps[1].Passed })
	if desk := h.Desk(t, class.Plan.ID); len(desk.Learners) != 2 || desk.Learners[1].Phase != wire.PhaseAsleep {
		t.Errorf("the desk shows %+v", desk.Learners)
	}
}

func TestTheDemoIsCappedAndEnds(t *testing.T) {
	t.Parallel()
	h := testbed.StartHall(t, filepath.Join(t.TempDir(), "data"), "--mode", "demo", "--limit", "3s", "--seats-per-client", "1", "--trusted-proxy", "127.0.0.1/32")
	visitor := h.Join(t, "", "")
	presence := visitor.Socket(t, "/api/presence")
	join := func(client string) int {
		request, _ := http.NewRequest(http.MethodPost, h.URL+"/join", strings.NewReader("{}"))
		request.Header.Set("X-Forwarded-For", client)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		return response.StatusCode
	}
	if first, second := join("2001:db8::1"), join("2001:db8::2"); first != http.StatusOK || second != http.StatusTooManyRequests {
		t.Errorf("one client's two seats: %d, %d", first, second)
	}
	if code, _ := call(t, h.As(""), "", "GET /desk"); code != http.StatusNotFound {
		t.Errorf("the demo has a desk: %d", code)
	}
	ends := testbed.Hear(t, presence, func(p wire.Presence) bool { return !p.Ends.IsZero() }).Ends
	if last := testbed.Hear(t, presence, func(p wire.Presence) bool { return p.Gone }); last.Now.Before(ends) {
		t.Errorf("the seat went at %s, before %s", last.Now, ends)
	}
	// The landing page's recording outlasts the limit, and leaves no sandbox.
	showing := h.AwaitShowing(t)
	awaitNothingLeft(t, h)
	if run := testbed.Unpack(t, showing); !strings.Contains(run, `"workload":{"desired":3,"ready":3}`) || !strings.Contains(run, `"stage":"proxy"`) {
		t.Error("the recording ends before the example is ready")
	}

	h.Stop()
	h = testbed.StartHall(t, h.Dir, "--mode", "demo")
	if h.AwaitShowing(t) != showing {
		t.Error("the next start did not show the same recording")
	}
	checkShowingLoops(t, h)
}

func checkShowingLoops(t *testing.T, h testbed.Hall) {
	landing := browser.Visit(t, h.URL)
	landing.WaitForPage("iframe.showing")
	landing.Shoot("landing-with-showing")
	// A test cannot reach into the frame, so it goes to its address, whose header sandboxes it as well.
	landing.Do(chromedp.EmulateViewport(1000, 560), chromedp.Navigate(h.URL+"/showing"))
	landing.WaitForText("#mode-text", "Slowed recording")
	if !browser.Evaluate[bool](landing, `origin === "null" && document.body.scrollHeight <= innerHeight && document.body.scrollWidth <= innerWidth`) {
		t.Error("the recording has the server's origin, or does not fit its frame")
	}
	landing.Click("#skip")
	landing.Shoot("showing")
	landing.WaitForText("#mode-text", "End of the recording")
	landing.WaitForText("#mode-text", "Slowed recording")
}

func TestWithTLSTheCookieIsSecure(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err = errors.Join(err, os.WriteFile(dir+"/crt", chain, 0o600), os.WriteFile(dir+"/key", key, 0o600)); err != nil {
		t.Fatal(err)
	}
	h := testbed.StartHall(t, filepath.Join(dir, "data"), "--tls-cert", dir+"/crt", "--tls-key", dir+"/key")
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(chain)
	request, _ := http.NewRequest(http.MethodGet, h.Link, nil)
	response, err := (&http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if cookies := response.Cookies(); len(cookies) != 1 || !cookies[0].Secure || !cookies[0].HttpOnly || !strings.HasPrefix(cookies[0].Name, "__Host-") {
		t.Errorf("the cookies are %v", cookies)
	}
	h.Stop()
	if log := h.Output(); strings.Count(log, h.Token) != 1 || !strings.Contains(log, `"msg":"The server stops`) {
		t.Errorf("it printed:\n%s", log)
	}
}

func TestNoEngineMeansNoServer(t *testing.T) {
	t.Parallel()
	p := &testbed.Playground{Binary: testbed.Binary, Dir: filepath.Join(t.TempDir(), "data")}
	for args, want := range map[string]string{
		"serve --addr 127.0.0.1:0":                "never runs a shell on its own machine",
		"serve --mode alone":                      "neither class nor demo",
		"serve --url class.example.org":           "is not an address",
		"serve --addr 127.0.0.1:0 --tls-key none": "cannot use --tls-cert",
		"doctor --mode class":                     "no Docker engine answers",
	} {
		cmd := p.Command(strings.Fields(args)...)
		cmd.Env = append(cmd.Env, "DOCKER_HOST=unix://"+filepath.Join(p.Dir, "absent.sock"))
		if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v: %s", args, err, out)
		}
	}
}
