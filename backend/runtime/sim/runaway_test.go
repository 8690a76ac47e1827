package sim

import (
	"fmt"
	goruntime "runtime"
	"strings"
	"testing"
	"time"

	"controlplane.example/playground/backend/runtime"
)

// noLeaks fails the test if code of the simulation still runs after it. The test
// must not be parallel.
func noLeaks(t *testing.T) {
	t.Cleanup(func() {
		stacks := make([]byte, 4<<20)
		eventually(t, func() error {
			for stack := range strings.SplitSeq(string(stacks[:goruntime.Stack(stacks, true)]), "\n\n") {
				if (strings.Contains(stack, "runtime/sim") || strings.Contains(stack, "net/http")) && !strings.Contains(stack, "testing.") {
					return fmt.Errorf("a goroutine is left:\n%s", stack)
				}
			}
			return nil
		})
	})
}

func TestRunawayMeetsAStatedLimit(t *testing.T) {
	noLeaks(t)
	const (
		nesting   = "nested more than 1000 deep"
		expansion = "expands to over 4 MiB"
		processes = "at most 256 processes"
		memory    = "may keep 64 MiB of data in memory"
		// big sets x to 1 MiB.
		big = "x=x; for i in $(seq 20); do x=$x$x; done; "
	)
	for name, test := range map[string]struct{ script, want string }{
		"recursion":           {"f() { f; }; f", nesting},
		"eval":                {`x='eval "$x"'; eval "$x"`, nesting},
		"sourcing itself":     {"echo '. /s' > /s; . /s", nesting},
		"running itself":      {"echo 'sh /s; exit' > /s; sh /s", processes},
		"substitution":        {"f() { x=$(f); }; f", processes},
		"jobs":                {"while true; do sleep 1000 & done", processes},
		"doubling":            {"x=x; while true; do x=$x$x; done", expansion},
		"doubling arguments":  {`set -- x; while true; do set -- "$@" "$@"; done`, expansion},
		"replacing":           {"x=xx; while true; do x=${x//x/$x}; done", expansion},
		"endless output":      {"x=$(yes)", expansion},
		"braces":              {"echo {1..999999999}", "would exceed 16384 elements"},
		"braces multiplied":   {"echo " + strings.Repeat("{a,b}", 40), "would exceed 16384 elements"},
		"seq":                 {"for i in $(seq 999999999999); do :; done", expansion},
		"endless line":        {"grep x /dev/zero", "a line of over 4 MiB"},
		"many variables":      {big + "i=0; while true; do i=$((i+1)); eval v$i='$x'; done", memory},
		"large environments":  {big + "export x; for i in $(seq 100); do sleep 1000 & done; wait", memory},
		"recursive loops":     {big + `f() { for i in "$x."; do f; done; }; f`, memory},
		"recursive documents": {big + "f() { f <<END\n$x.\nEND\n}; f", memory},
		"sort":                {"yes $(seq 2000) | sort", memory},
		"parentheses":         {strings.Repeat("( ", 100000), "nested too deeply"},
		"long sum":            {"echo $((1" + strings.Repeat("+1", 100000) + "))", "nested too deeply"},
		"slow pattern":        {big + "echo $x | grep -E '(x{1,500}){2}y'", "so large a pattern on so long a line"},
		"long script":         {"echo $((1" + strings.Repeat("+1", 600000) + "))", "a script of over 1 MiB"},
		"endless file":        {"cat /dev/zero > /big", "No space left on device"},
		"deep directories":    {"while mkdir d; do cd d; done; exit 1", "File name too long"},
	} {
		// The scripts mostly sleep in their throttle, so they all run at once.
		c := newPod(t).start(script(test.script))
		defer func() {
			if exit := c.exit(); exit.Code == 0 || !strings.Contains(c.log.String(), test.want) {
				t.Errorf("%s: got code %d and %.300q, want a failure with %q", name, exit.Code, c.log, test.want)
			}
		}()
	}
}

func TestEndlessWorkIsThrottledAndCanBeKilled(t *testing.T) {
	noLeaks(t)
	for _, text := range []string{
		"while true; do :; done", "for ((;;)); do :; done", "yes", "yes > /dev/null", "cat /dev/zero", "cat /dev/urandom | md5sum",
		"seq 1 0 2 | wc", "dd if=/dev/zero of=/dev/null", "while true; do date; done",
		"b() { b | b & }; b; while true; do :; done", "trap '' TERM INT; while true; do sleep 0; done", "ping -i 0 localhost",
		"httpd; while true; do wget -qO- web; done", "nc -lk -p 80 > /dev/null & while true; do yes | nc localhost 80; done",
		"echo 'exec sh /s' > /s; exec sh /s",
	} {
		spec := script(text)
		spec.Resources.MilliCPULimit = 100
		start := time.Now()
		c := newPod(t).start(spec)
		defer func() {
			eventually(t, func() error {
				usage, err := c.Usage(t.Context())
				if most := time.Since(start) / 10; err != nil || usage.CPU > most {
					t.Fatalf("%s: used %s of at most %s (%v): %.300q", text, usage.CPU, most, err, c.log)
				} else if usage.CPU < 50*time.Millisecond {
					return fmt.Errorf("%s: used only %s", text, usage.CPU)
				}
				return nil
			})
			go c.Stop(t.Context(), 0)
			if exit := c.exit(); exit.Code != 137 || exit.OOMKilled {
				t.Errorf("%s: got %+v, want a plain kill", text, exit)
			}
			// A tenth of a processor writes some 40 kB of log a second, after a first burst.
			if size, most := len(c.log.String()), 100e3*(1+time.Since(start).Seconds()); float64(size) > most {
				t.Errorf("%s: logged %d bytes, want at most %.0f", text, size, most)
			}
		}()
	}
}

func TestExecGivesBackMemory(t *testing.T) {
	spec := script(`printf '%s\n' '[ $1 = 0 ] && exit' 'x=$(printf %9999s)' 'exec sh /s $(($1 - 1))' > /s; exec sh /s 200`)
	spec.Resources.MemoryLimit = 2 << 20
	if c := newPod(t).start(spec); c.exit().Code != 0 {
		t.Errorf("got %+v and %q", c.exit(), c.log)
	}
}

func TestContainerCap(t *testing.T) {
	p, spec := newPod(t), runtime.ContainerSpec{Image: "playground/demo"}
	var last runtime.Container
	for range MaxContainers {
		var err error
		last, err = p.CreateContainer(t.Context(), spec)
		must(t, err)
	}
	if _, err := p.CreateContainer(t.Context(), spec); fmt.Sprint(err) != "the simulated runtime holds at most 1000 containers" {
		t.Fatalf("one more container: %v", err)
	}
	must(t, last.Remove(t.Context()))
	_, err := p.CreateContainer(t.Context(), spec)
	must(t, err)
}

func TestKilledScriptGoesNoFurther(t *testing.T) {
	p := newPod(t)
	for range 50 {
		c := p.start(script(strings.Repeat("sleep 3600 & ", 50) + "sh -c 'echo waiting; sleep 3600'; echo never"))
		c.log.await(t, "waiting")
		c.Stop(t.Context(), 0)
		if exit := c.exit(); exit.Code != 137 || c.log.String() != "waiting\n" {
			t.Fatalf("got %+v and %q", exit, c.log)
		}
	}
}
