package sim

import (
	"io"
	"testing"

	"controlplane.example/playground/backend/runtime"
)

func TestInteractiveShell(t *testing.T) {
	noLeaks(t)
	c := newPod(t).start(script("sleep infinity"))
	keys, keyboard := io.Pipe()
	defer func() { _ = keyboard.Close() }()
	screen, exited := new(output), new(output)
	go func() {
		if code, err := c.Exec(t.Context(), []string{"sh"}, runtime.Streams{Stdin: keys, Stdout: screen, TTY: true}); code == 3 && err == nil {
			_, _ = io.WriteString(exited, "code 3")
		}
	}()
	var shown string
	for _, step := range []struct{ keys, shows string }{
		{"", "/ # "},
		{"cd /et\t\r", "cd /etc/\r\n/etc # "},
		{"for i in 1 2\rdo echo $i; done\r", "for i in 1 2\r\n> do echo $i; done\r\n1\r\n2\r\n/etc # "},
		{"half typed", "half typed"},
		{"\x03", "^C\r\n/etc # "},
		{"echo go; while :; do :; done\r", "echo go; while :; do :; done\r\ngo\r\n"},
		{"\x03", "^C\r\n/etc # "},
		{"cat; echo never\rhi\r", "cat; echo never\r\nhi\r\nhi\r\n"},
		{"\x03", "^C\r\n/etc # "},
		{"echo $?\r", "echo $?\r\n130\r\n/etc # "},
		{"echo $((1/0))\r", "echo $((1/0))\r\nsh: divide by zero\r\n/etc # "},
		{"exit 3\r", "exit 3\r\n"},
	} {
		_, err := io.WriteString(keyboard, step.keys)
		must(t, err)
		shown += step.shows
		screen.await(t, shown)
	}
	exited.await(t, "code 3")
}

func TestStopRunsATrap(t *testing.T) {
	for _, wait := range []string{"while true; do sleep 0.01; done", "sleep 3600 & wait"} {
		c := newPod(t).start(script("trap 'echo bye; exit 0' TERM; echo armed; " + wait))
		c.log.await(t, "armed")
		if exit := c.stop(); exit.Code != 0 || c.log.String() != "armed\nbye\n" {
			t.Errorf("%s: got %+v and %q", wait, exit, c.log)
		}
	}
}
