package class

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/cookiejar"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
	"k8s.io/client-go/util/cert"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

// certify writes crt and key for a host, and returns what a client needs to trust them.
func certify(t *testing.T, dir, host string) *tls.Config {
	chain, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	if err = errors.Join(err, os.WriteFile(dir+"/crt", chain, 0o600), os.WriteFile(dir+"/key", key, 0o600)); err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(chain)
	return &tls.Config{RootCAs: roots}
}

func TestTLSAndTheInstructorsLink(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	transport := &http.Transport{TLSClientConfig: certify(t, dir, "127.0.0.1")}
	start := func(flags ...string) testbed.Hall {
		return testbed.StartHall(t, filepath.Join(dir, "data"), append(flags, "--tls-cert", dir+"/crt", "--tls-key", dir+"/key")...)
	}
	signIn := func(link string) []*http.Cookie {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, link, nil)
		response, err := transport.RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		return response.Cookies()
	}
	h := start()
	if cookies := signIn(h.Link); len(cookies) != 1 || !cookies[0].Secure || !cookies[0].HttpOnly || !strings.HasPrefix(cookies[0].Name, "__Host-") {
		t.Errorf("the cookies are %v", cookies)
	}
	h.Stop()
	if log := h.Output(); strings.Count(log, h.Token) != 1 || !strings.Contains(log, `"msg":"The server stops`) {
		t.Errorf("it printed:\n%s", log)
	}
	renewed := start("--new-link")
	if len(signIn(renewed.URL+"/desk?token="+h.Token)) > 0 || len(signIn(renewed.Link)) == 0 {
		t.Error("the new link has not replaced the old one")
	}
}

// The proxy is on a Unix socket, and has the configuration that the manual gives.
func TestBehindTheDocumentedProxy(t *testing.T) {
	t.Parallel()
	const site = "https://class.example"
	nginx, dir := testbed.Need(t, "nginx", "/usr/sbin/nginx"), t.TempDir()
	trust := certify(t, dir, "class.example")
	h := testbed.StartHall(t, filepath.Join(dir, "data"), "--url", site)
	listens := regexp.MustCompile(`"listens":"([^"]+)"`).FindStringSubmatch(h.Output())
	manual, _ := os.ReadFile(filepath.Join(testbed.Root, "docs", "hosting.md"))
	location := regexp.MustCompile("(?s)```nginx\n(.*?)```").FindSubmatch(manual)
	if listens == nil || location == nil {
		t.Fatalf("no nginx block in the manual, or no address in:\n%s", h.Output())
	}
	config := fmt.Sprintf(`daemon off; master_process off; pid pid; events {}
		http {
			access_log off; client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
			server { listen unix:socket ssl; ssl_certificate crt; ssl_certificate_key key; %s }
		}`, strings.Replace(string(location[1]), "127.0.0.1:7480", listens[1], 1))
	proxy := exec.CommandContext(t.Context(), nginx, "-p", dir, "-c", "nginx.conf", "-e", "stderr")
	proxy.Dir, proxy.Stderr = dir, t.Output()
	if err := errors.Join(os.WriteFile(dir+"/nginx.conf", []byte(config), 0o600), proxy.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = proxy.Wait() })

	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", dir+"/socket")
	}
	jar, _ := cookiejar.New(nil)
	client := &http.Client{Jar: jar, Transport: &http.Transport{DialContext: dial, TLSClientConfig: trust}}
	testbed.Eventually(t, func() error {
		response, err := client.Get(h.Link)
		if err == nil {
			if response.Body.Close(); response.StatusCode != http.StatusOK {
				t.Fatalf("the desk answered %s", response.Status)
			}
		}
		return err
	})
	dialer := websocket.Dialer{NetDialContext: dial, TLSClientConfig: trust, Jar: jar}
	desk, response, err := dialer.Dial("wss://class.example/desk/api/watch", http.Header{"Origin": {site}})
	if err != nil {
		t.Fatal(err)
	}
	defer desk.Close()
	response.Body.Close()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, site+"/desk/api/plan", strings.NewReader(`{"name": "Far"}`))
	request.Header.Set("Origin", site)
	if response, err = client.Do(request); err != nil {
		t.Fatal(err)
	}
	response.Body.Close()
	if seen := testbed.Hear(t, desk, func(d wire.Desk) bool { return len(d.Classes) > 0 }); seen.Local || !strings.HasPrefix(seen.Classes[0].Link, site+"/join/") {
		t.Errorf("the desk shows %+v", seen)
	}
}

func TestTheDoctorCountsSeats(t *testing.T) {
	t.Parallel()
	p := &testbed.Playground{Binary: testbed.Binary, Dir: filepath.Join(t.TempDir(), "data")}
	report := p.Run(t, "doctor", "--mode", "class", "--image", testbed.Image(t), "--disk-reserve", "1Mi")
	if !regexp.MustCompile(`yes +Classes and the demo +Docker .*\n +Seats +[1-9]\d* awake at once`).MatchString(report) {
		t.Errorf("it printed:\n%s", report)
	}
	if _, err := p.Try("", "doctor", "--mode", "class", "--image", "absent"); err == nil || !strings.Contains(err.Error(), "has no image absent") {
		t.Errorf("with no image: %v", err)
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
