package isolation

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"controlplane.example/playground/backend/launcher/inside"
	"controlplane.example/playground/backend/testbed"
)

func TestNeighbours(t *testing.T) {
	t.Parallel()
	config := configure(t)
	config.Memory, config.CPUs, config.Processes, config.Disk = 1<<30, 1, 256, 192<<20
	fleet := open(t, config)
	must(t, fleet.Check(t.Context()))
	during(t, fleet.Run)
	rowdy, quiet := sit(t, fleet.Sandbox("rowdy")), sit(t, fleet.Sandbox("quiet"))
	rowdy.ready(t)
	undisturbed := quiet.ready(t).State().Sandbox

	t.Run("has no privilege", func(t *testing.T) {
		rowdy.run(t, `whoami; cat /proc/self/status`, "learner", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2")
		rowdy.refused(t, `touch /usr/local/bin/x`, "Read-only file system")
		rowdy.refused(t, `cat /proc/$PPID/environ`, "Permission denied")
		if rowdy.run(t, `id -u`) == quiet.run(t, `id -u`) {
			t.Error("two seats are one user")
		}
	})

	t.Run("reaches nothing of the host", func(t *testing.T) {
		canary := filepath.Join(t.TempDir(), "canary-"+rand.Text())
		must(t, os.WriteFile(canary, nil, 0o644))
		listener := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a seat reached the test's listener") }))
		defer listener.Close()
		rowdy.refused(t, "cat "+canary, "No such file")
		rowdy.refused(t, "curl -sS "+listener.URL, "Failed to connect")
		// The pod network's proxy is the other way out of a shell.
		rowdy.refused(t, `curl -sSf --noproxy "" `+listener.URL, "returned error")
		rowdy.refused(t, "ls "+strings.TrimPrefix(config.Host, "unix://"), "No such file")
		if found := rowdy.run(t, `find / /data /run/playground /tmp -xdev \( -name 'canary-*' -o -name docker.sock \) 2>/dev/null || true`); found != "" {
			t.Errorf("a seat sees %s", found)
		}
		if routes := rowdy.run(t, `tail -n +2 /proc/net/route`); routes != "" {
			t.Errorf("a seat has routes:\n%s", routes)
		}
	})

	t.Run("reaches nothing of another seat", func(t *testing.T) {
		mark := "mark" + rand.Text()
		door := quiet.run(t, `touch ~/`+mark+` /tmp/`+mark+`; jq -j .url "$PLAYGROUND_DATA/server.json"`)
		quiet.run(t, "curl -sSf "+door+"/api/status")
		rowdy.refused(t, "curl -sS "+door+"/api/status", "Failed to connect")
		if found := rowdy.run(t, `find /data /tmp /run -name `+mark+`; pgrep -c -x kube-apiserver`); found != "1\n" {
			t.Errorf("a seat sees more than its own API server: %s", found)
		}
		theirs := quiet.run(t, `base64 -w0 /etc/kubernetes/admin.conf`)
		rowdy.refused(t, "echo "+theirs+" | base64 -d >/tmp/theirs; kubectl --kubeconfig /tmp/theirs --insecure-skip-tls-verify get secrets", "must be logged in")
	})

	t.Run("cannot act as the server", func(t *testing.T) {
		relay := strings.Join(inside.Relay(inside.ServerSocket), " ")
		if greeting := rowdy.run(t, relay+` </dev/null | wc -c`); greeting != "0\n" {
			t.Errorf("the supervisor greeted a learner's process: %q", greeting)
		}
		rowdy.refused(t, `kill $(pgrep -x socat)`, "not permitted")
		rowdy.run(t, `curl -sS -d '{"step":9}' "$(jq -r .url "$PLAYGROUND_DATA/server.json")/api/site/step"`, "use the page")
	})

	// Each load shows its limit, and lasts while the neighbour works.
	for _, load := range []struct{ name, script, met string }{
		{"CPU", `for i in 1 2 3 4; do timeout 150 sha256sum /dev/zero & done; cat /sys/fs/cgroup/{cpu.max,cpu/cpu.cfs_quota_us} 2>/dev/null | sed 's/^/quota /'; wait`, "quota 100000"},
		{"memory", `head -c 1500M /dev/zero | tail -n 1 >/dev/null; echo "tail ended with $?"`, "tail ended with 137"},
		{"processes", `for i in {1..400}; do sleep 150 & done; wait`, "Resource temporarily unavailable"},
	} {
		t.Run("exhausts its "+load.name, func(t *testing.T) {
			testbed.Eventually(t, func() error { return rowdy.WaitReady(t.Context()) })
			rowdy.typeUntil(t, load.script, load.met)
			quiet.works(t)
		})
	}

	t.Run("exhausts its disk", func(t *testing.T) {
		// A new container, whatever the last load has left of this one.
		rowdy.leave()
		rowdy := sit(t, fleet.Sandbox("rowdy")).ready(t)
		rowdy.refused(t, `head -c 200M /dev/zero >/tmp/big; code=$?; rm /tmp/big; exit $code`, "No space left")
		rowdy.refused(t, `fallocate -l 100M ~/big`, "not supported")
		rowdy.refused(t, `truncate -s 1G ~/big`, "File size limit exceeded")
		// Only together are the locked and the deleted file too much, and neither shows to du.
		hoard := `echo mine >notes; mkdir hoard; head -c 145M /dev/zero >hoard/file; chmod 0 hoard
			exec 7>gone; rm gone; head -c 50M /dev/zero >&7; sleep 150`
		during(t, func(ctx context.Context) { _, _ = rowdy.try(ctx, hoard) })
		limit := fmt.Sprintf("over its disk limit of %d MiB", config.Disk>>20)
		rowdy.problem(t, limit)
		_, _, err := fleet.Sandbox("rowdy").Launch()
		wantError(t, err, limit)
		quiet.works(t)
		must(t, rowdy.Reset(patiently(t), nil))
		rowdy.run(t, `cat notes; test ! -e hoard`, "mine")
	})

	if quiet.State().Sandbox != undisturbed {
		t.Error("the neighbour's sandbox was started again")
	}
}
