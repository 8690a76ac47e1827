package runtimetest

import (
	"context"
	"fmt"
	"strings"
	"time"

	"controlplane.example/playground/backend/runtime"
)

func exec(f *fixture) {
	c := f.pod(runtime.SandboxSpec{}).start(idle())
	var stdout, stderr buffer
	input := strings.Repeat("binary \x00\xff\x10\x11\r\n", 30000)
	code, err := c.Exec(f.ctx, []string{"sh", "-c", "cat; echo err >&2; exit 4"},
		runtime.Streams{Stdin: strings.NewReader(input), Stdout: &stdout, Stderr: &stderr})
	must(f.T, err)
	f.equal("code", code, 4)
	f.equal("stdout is stdin", stdout.String() == input, true)
	f.equal("stderr", stderr.String(), "err\n")

	code, err = c.Exec(f.ctx, []string{"sh", "-c", "cat; echo unheard; exit 2"}, runtime.Streams{})
	must(f.T, err)
	f.equal("code with no streams", code, 2)

	open, _ := f.keyboard()
	_, err = c.Exec(f.ctx, []string{"true"}, runtime.Streams{Stdin: open})
	must(f.T, err)

	_, err = c.Exec(f.ctx, []string{"no-such-program"}, runtime.Streams{})
	f.contains("error of a missing program", fmt.Sprint(err), "no-such-program")

	brief, cancel := context.WithTimeout(f.ctx, 200*time.Millisecond)
	defer cancel()
	if _, err := c.Exec(brief, []string{"sleep", "3600"}, runtime.Streams{}); err == nil {
		f.Error("no error when the context ended first")
	}
	f.equal("the container's own output", c.output.String(), "")

	c.Stop(f.ctx, 0)
	if _, err := c.Exec(f.ctx, []string{"true"}, runtime.Streams{}); err == nil {
		f.Error("no error from a container that has exited")
	}
}

func execTerminal(f *fixture) {
	c := f.pod(runtime.SandboxSpec{}).start(idle())
	c.fails("test -t 0", "")
	var screen buffer
	stdin, press := f.keyboard()
	resize := make(chan runtime.TerminalSize, 1)
	resize <- runtime.TerminalSize{Width: 101, Height: 37}
	result := make(chan string, 1)
	go func() {
		const script = `test -t 0 && echo terminal >&2
			until [ "$(stty size 2>/dev/null)" = "37 101" ]; do sleep 0.05; done; echo sized
			read word; echo "got $word"; exit 6`
		result <- fmt.Sprint(c.Exec(f.ctx, []string{"sh", "-c", script}, runtime.Streams{Stdin: stdin, Stdout: &screen, TTY: true, Resize: resize}))
	}()
	f.await(&screen, "terminal\r\nsized\r\n")
	press("typed\r")
	f.equal("code and error", receive(f, "the exec to end", result), "6 <nil>")
	f.contains("echo and answer", screen.String(), "typed\r\ngot typed\r\n")
}

func (c *container) attach(ctx context.Context, streams runtime.Streams) <-chan error {
	ended := make(chan error, 1)
	go func() { ended <- c.Attach(ctx, streams) }()
	return ended
}

func attach(f *fixture) {
	spec := shell(`echo before; while read word; do echo "got $word"; echo "err $word" >&2; [ "$word" = last ] && exit 8; done`)
	spec.Stdin = true
	c := f.pod(runtime.SandboxSpec{}).start(spec)
	f.await(c.output, "before")

	var stdout, stderr buffer
	ctx, leave := context.WithCancel(f.ctx)
	defer leave()
	ended := c.attach(ctx, runtime.Streams{Stdin: strings.NewReader("first\n"), Stdout: &stdout, Stderr: &stderr})
	f.await(&stdout, "got first")
	f.await(&stderr, "err first")
	leave()
	_ = receive(f, "the first client to leave", ended)
	f.equal("the first client's stdout", stdout.String(), "got first\n")

	var second buffer
	stdin, press := f.keyboard()
	press("last\n")
	must(f.T, receive(f, "the attach to end", c.attach(f.ctx, runtime.Streams{Stdin: stdin, Stdout: &second})))
	f.equal("the second client's stdout", second.String(), "got last\n")
	f.equal("code", c.exit().Code, 8)
	f.contains("log", c.output.String(), "got first\n")
}

func attachOnce(f *fixture) {
	spec := shell("cat; echo closed")
	spec.Stdin, spec.StdinOnce = true, true
	c := f.pod(runtime.SandboxSpec{}).start(spec)
	var stdout buffer
	must(f.T, receive(f, "the attach to end", c.attach(f.ctx, runtime.Streams{Stdin: strings.NewReader("piped\n"), Stdout: &stdout})))
	f.equal("stdout", stdout.String(), "piped\nclosed\n")
	f.equal("code", c.exit().Code, 0)
}

func attachTerminal(f *fixture) {
	c := f.pod(runtime.SandboxSpec{}).start(runtime.ContainerSpec{Image: "busybox", Stdin: true, TTY: true})
	var screen buffer
	stdin, press := f.keyboard()
	ended := c.attach(f.ctx, runtime.Streams{Stdin: stdin, Stdout: &screen, TTY: true})
	press("echo $((6*7))\r")
	f.await(&screen, "42\r\n")
	press("exit 9\r")
	must(f.T, receive(f, "the attach to end", ended))
	f.equal("code", c.exit().Code, 9)
}
