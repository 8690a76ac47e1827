package docker_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"controlplane.example/playground/backend/runtime/docker"
)

// pinged returns the address of something that answers a ping with these headers.
func pinged(t *testing.T, version, system string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Api-Version", version)
		w.Header().Set("Ostype", system)
	}))
	t.Cleanup(server.Close)
	return "tcp://" + server.Listener.Addr().String()
}

func TestFind(t *testing.T) {
	config, direct, desktop := t.TempDir(), pinged(t, "1.41", "linux"), pinged(t, "1.52", "linux")
	meta := filepath.Join(config, "contexts", "meta", fmt.Sprintf("%x", sha256.Sum256([]byte("desktop-linux"))))
	must(t, os.MkdirAll(meta, 0o700))
	must(t, os.WriteFile(filepath.Join(meta, "meta.json"), fmt.Appendf(nil, `{"Endpoints":{"docker":{"Host":%q}}}`, desktop), 0o600))
	must(t, os.WriteFile(filepath.Join(config, "config.json"), []byte(`{"currentContext":"desktop-linux"}`), 0o600))
	t.Setenv("DOCKER_CONFIG", config)
	t.Setenv("DOCKER_CERT_PATH", "")

	for _, c := range []struct{ name, host, context, want string }{
		{"DOCKER_HOST comes first", direct, "missing", direct},
		{"the current context", "", "", desktop},
		{"a missing context", "", "missing", `cannot read the Docker context "missing"`},
		{"no socket", "unix://" + filepath.Join(config, "no.sock"), "", "no Docker engine answers at unix://"},
		{"ssh", "ssh://somewhere.invalid", "", "must begin with unix:// or tcp://"},
		{"Windows containers", pinged(t, "1.45", "windows"), "", "runs windows containers"},
		{"too old", pinged(t, "1.40", "linux"), "", "older than 20.10"},
		{"another server", pinged(t, "", ""), "", "is not a Docker engine"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("DOCKER_HOST", c.host)
			t.Setenv("DOCKER_CONTEXT", c.context)
			if host, err := docker.Find(t.Context()); host != c.want && !strings.Contains(fmt.Sprint(err), c.want) || (err == nil) != strings.HasPrefix(c.want, "tcp://") {
				t.Errorf("got %q and %v, want %s", host, err, c.want)
			}
		})
	}
}
