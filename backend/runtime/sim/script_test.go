package sim

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"controlplane.example/playground/backend/runtime"
)

type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

// runScript returns the log and the exit of a container that runs script in /work.
func runScript(t *testing.T, image, script string) (string, runtime.Exit) {
	t.Helper()
	engine, log := New(t.TempDir()), new(output)
	defer func() { _ = engine.Close() }()
	pod, err := engine.Node("node-1").RunSandbox(t.Context(), runtime.SandboxSpec{Hostname: "pod"})
	if err != nil {
		t.Fatal(err)
	}
	c, err := pod.CreateContainer(t.Context(), runtime.ContainerSpec{Image: image, Command: []string{"sh", "-c", script}, WorkingDir: "/work", Output: log})
	if err == nil {
		err = c.Start(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(time.Minute, func() { c.Stop(context.Background(), 0) }).Stop()
	exit := c.Wait()
	return log.text.String(), exit
}

// Each transcript is also checked against a real busybox, where there is one.
func TestTranscripts(t *testing.T) {
	busybox, _ := exec.LookPath("busybox")
	for _, c := range [][2]string{
		{`i=0; while [ $i -lt 5 ]; do i=$((i+1)); [ $i = 2 ] && continue; [ $i = 4 ] && break; echo $i; done`, "1\n3\n"},
		{`f() { local x=in; echo $x $# "$1"; return 3; }; x=out; f "a b" c; echo $? $x`, "in 2 a b\n3 out\n"},
		{`for w in a.txt b; do case $w in *.txt) echo ${w%.txt};; *) echo ${u:-none};; esac; done`, "a\nnone\n"},
		{"x=1; cat <<EOF\n$x $(echo 2)\nEOF\ncat <<'EOF'\n$x\nEOF", "1 2\n$x\n"},
		{`printf 'if true\nthen cat <<E\nhi\nE\nfi\necho a \\\nb\n' | sh`, "hi\na b\n"},
		{`(set -e; false || echo or; false; echo no); echo $?; x=$(exit 4); echo $?`, "or\n1\n4\n"},
		{`trap 'echo bye' EXIT; sleep 9 & kill $!; wait $! 2>/dev/null; echo $?`, "143\nbye\n"},
		{`printf '%s=%03d\n' a 1 b 2; echo -e 'x\ty'; echo -n z`, "a=001\nb=002\nx\ty\nz"},
		{`printf 'b 1\na 2\nb 1\n' | sort | uniq -c | while read n k v; do echo $k$n; done`, "a1\nb2\n"},
		{`seq 20 | grep '^1[0-2]' | tail -n 2 | tr '\n' ,; yes | head -2 | wc -l`, "11,12,2\n"},
		{`echo a:b:c | cut -d: -f2- | sed 's/\(.\):/[\1&]/'; echo x y | awk '{print $2}'; expr 2 + 3 \* 4`, "[bb:]c\ny\n14\n"},
		{`echo hi | base64 | tee f; base64 -d f; date -u -d @86400 +%F`, "aGkK\nhi\n1970-01-02\n"},
		{`mkdir -p a/b; echo 1 > a/b/f; cp -r a c; mv c/b/f c/g; ln -s g c/l; rm -r a; echo *; ls c; cat c/l`, "c\nb\ng\nl\n1\n"},
		{`mkdir a o; echo 1 > a/f; chmod 640 a/f; tar cf - a | tar -xmf - -C o; stat -c '%a %s' o/a/f; find o -type f`, "640 2\no/a/f\n"},
		{`echo 'echo $1' > s; chmod +x s; ./s arg; cat nope 2>&1; echo $?`, "arg\ncat: can't open 'nope': No such file or directory\n1\n"},
	} {
		script, want := c[0], c[1]
		if got, _ := runScript(t, "busybox", script); got != want {
			t.Errorf("%s\ngot  %q\nwant %q", script, got, want)
		}
		if busybox != "" {
			command := exec.CommandContext(t.Context(), busybox, "sh", "-c", script)
			command.Dir = t.TempDir()
			if got, _ := command.Output(); string(got) != want {
				t.Errorf("%s\nthe real busybox gives %q, not %q", script, got, want)
			}
		}
	}
}

func TestTheHostsFilesAreOutOfReach(t *testing.T) {
	dir := t.TempDir()
	canary := filepath.Join(dir, "canary")
	if err := os.WriteFile(canary, []byte("echo secret"), 0o700); err != nil {
		t.Fatal(err)
	}
	log, _ := runScript(t, "busybox", "d="+dir+`; f=$d/canary
		cat $f ../../$f; cat < $f; (. $f); $f; ln -s $f l; cat l; tar cf - $f; cat $d/*
		[ -e $f ] || [ -r $f ] || cd $d && echo secret
		(cat <(echo x)); echo ~daemon
		mkdir -p $d; echo changed > $f; touch $d/new; cat $f`)
	if strings.Contains(log, "secret") || !strings.HasSuffix(log, "~daemon\nchanged\n") {
		t.Errorf("the container logged %q", log)
	}
	text, _ := os.ReadFile(canary)
	if _, err := os.Stat(filepath.Join(dir, "new")); string(text) != "echo secret" || !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the canary holds %q, and the new file gives %v", text, err)
	}
}

func TestRunawaysAndGapsSaySo(t *testing.T) {
	for script, want := range map[string]string{
		`x=a; while :; do x=$x$x; done`:  "expands to over 4 MiB",
		`x=$(seq 9000); echo ${x//?/$x}`: "expands to over 4 MiB",
		`f() { f; }; f`:                  "nested more than 1000 deep",
		`f() { f | f; }; f`:              "at most 256 processes",
		`cat /dev/zero > f`:              "No space left on device",
		`x=$(seq 99999); for i in $(seq 999); do eval v$i=\$x; done`: "may keep 64 MiB",
		strings.Repeat("( ", 200000):                                 "nested too deeply",
		`timeout 0.2 sh -c 'while :; do :; done'; echo ended $?`:     "ended 143",
		`vi f`:        "--runtime docker",
		`ls --colour`: "does not support the option --colour",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			if log, _ := runScript(t, "busybox", script); !strings.Contains(log, want) {
				t.Errorf("%.80s logged %.300q", script, log)
			}
		})
	}
}

func TestNginxFollowsItsConfiguration(t *testing.T) {
	log, exit := runScript(t, "nginx:1.27", `
		echo 'server { listen 81; location /hi { return 200 "hi $hostname\n"; } location /p/ { proxy_pass http://localhost/; } }' > /etc/nginx/conf.d/a.conf
		nginx >/dev/null 2>&1 &
		until nc -z localhost 80 && nc -z localhost 81; do sleep 0.01; done
		curl -s localhost:81/hi; wget -qO- localhost:81/p/ | grep title; wget -qO- localhost/nope
		rm /usr/share/nginx/html/index.html; curl -so /dev/null -w '%{http_code}\n' localhost
		nginx -s quit 2>/dev/null; wait; curl -s localhost`)
	const want = "hi pod\n<title>Welcome to nginx!</title>\nwget: server returned error: HTTP/1.1 404 Not Found\n403\n"
	if log != want || exit.Code != 7 {
		t.Errorf("exit code %d and log %q", exit.Code, log)
	}
}
