package applet

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"controlplane.example/playground/backend/runtime/sim/proc"
)

// duration reads seconds, with an optional suffix s, m, h or d.
func (c *call) duration(text string) time.Duration {
	digits := strings.TrimRight(text, "smhd")
	unit := map[string]float64{"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}[text[len(digits):]]
	seconds, err := strconv.ParseFloat(digits, 64)
	if err != nil || unit == 0 || !(seconds >= 0) {
		c.fatal("invalid number '%s'", text)
	} else if seconds*unit >= forever.Seconds()/2 {
		return forever
	}
	return time.Duration(seconds * unit * float64(time.Second))
}

func sleep(c *call) {
	c.need(1, "[N]...")
	for _, text := range c.args {
		c.Sleep(c.duration(text))
	}
}

func usleep(c *call) {
	c.need(1, "N")
	c.Sleep(time.Duration(c.number(c.args[0])) * time.Microsecond)
}

// timeout becomes the command, as busybox's does, so the exit code is that of the signal.
func timeout(c *call) {
	c.need(2, "[-s SIG] SECS PROG ARGS")
	signal, ok := proc.ParseSignal(c.value("s", "TERM"))
	if !ok {
		c.fatal("unknown signal '%s'", c.value("s", ""))
	}
	limit, command := c.duration(c.args[0]), c.resolve(c.args[1:])
	watcher := proc.Command{Args: c.Args(), Program: func(p *proc.Process) int {
		select {
		case <-time.After(limit):
			c.Signal(signal)
		case <-c.Context().Done():
		}
		return 0
	}}
	_, err := c.Fork(proc.Attr{FS: c.FS}, watcher)
	c.must(err, "fork")
	c.Exec(command)
}

func watch(c *call) {
	c.need(1, "[-n SEC] [-t] PROG ARGS")
	for line, pause := strings.Join(c.args, " "), c.duration(c.value("n", "2")); ; c.Sleep(pause) {
		if clearScreen(c); !c.has("t") {
			c.printf("Every %.1fs: %s\n\n", pause.Seconds(), line)
		}
		c.Await(c.spawn([]string{"sh", "-c", line}))
	}
}

var dateLayouts = map[string]string{
	"%Y": "2006", "%y": "06", "%m": "01", "%d": "02", "%e": "_2", "%H": "15", "%I": "03", "%M": "04", "%S": "05", "%p": "PM",
	"%a": "Mon", "%A": "Monday", "%b": "Jan", "%B": "January", "%j": "002", "%Z": "MST", "%z": "-0700", "%n": "\n", "%t": "\t",
	"%F": time.DateOnly, "%T": time.TimeOnly, "%X": time.TimeOnly, "%D": "01/02/06", "%R": "15:04", "%r": "03:04:05 PM", "%c": time.ANSIC, "%%": "%",
}

func date(c *call) {
	now := time.Now().UTC()
	if c.has("d") {
		seconds, ok := strings.CutPrefix(c.value("d", ""), "@")
		if !ok {
			c.unsupported("a date other than @SECONDS")
		}
		now = time.Unix(int64(c.number(seconds)), 0).UTC()
	}
	switch {
	case c.has("R"):
		c.println(now.Format(time.RFC1123Z))
	case c.has("I"):
		layouts := map[string]string{"s": "2006-01-02T15:04:05-07:00", "m": "2006-01-02T15:04-07:00", "h": "2006-01-02T15-07:00"}
		c.println(now.Format(cmp.Or(layouts[(c.value("I", "") + " ")[:1]], time.DateOnly)))
	case len(c.args) == 0:
		c.println(now.Format(time.UnixDate))
	case !strings.HasPrefix(c.args[0], "+"):
		c.fatal("can't set date: Operation not permitted")
	default:
		values := map[string]any{"%s": now.Unix(), "%N": fmt.Sprintf("%09d", now.Nanosecond()), "%w": int(now.Weekday())}
		for directive, layout := range dateLayouts {
			values[directive] = now.Format(layout)
		}
		c.println(c.format(c.args[0][1:], values))
	}
}
