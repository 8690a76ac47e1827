package sim

import (
	"os/exec"
	"testing"

	"controlplane.example/playground/backend/runtime"
)

// Each script is also run by a real busybox, where there is one.
func TestScriptsAgreeWithBusybox(t *testing.T) {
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
		spec := runtime.ContainerSpec{Image: "busybox", Command: []string{"sh", "-c", script}, WorkingDir: "/work"}
		container := newPod(t).start(spec)
		if container.exit(); container.log.String() != want {
			t.Errorf("%s\ngot  %q\nwant %q", script, container.log.String(), want)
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
