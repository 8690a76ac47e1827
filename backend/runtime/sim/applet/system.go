package applet

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/sim/proc"
)

const (
	users   = "/etc/passwd"
	groups  = "/etc/group"
	forever = time.Duration(math.MaxInt64)
)

// account returns the name and number of the account that has key as either.
func (c *call) account(file, key string) (name, number string) {
	text, _ := c.FS.ReadFile(file, 64<<10)
	for line := range strings.Lines(string(text)) {
		if fields := strings.Split(line, ":"); len(fields) > 2 && (fields[0] == key || fields[2] == key) {
			return fields[0], fields[2]
		}
	}
	return "", ""
}

func (c *call) accountName(file string, id int) string {
	name, _ := c.account(file, strconv.Itoa(id))
	return cmp.Or(name, strconv.Itoa(id))
}

func (c *call) accountID(file, name string, otherwise int) int {
	_, number := c.account(file, name)
	id, err := strconv.Atoi(cmp.Or(number, name, strconv.Itoa(otherwise)))
	if err != nil {
		c.fatal("unknown user/group %s", name)
	}
	return id
}

func id(c *call) {
	user := c.FS.User
	show := func(file string, id int) string {
		name, _ := c.account(file, strconv.Itoa(id))
		if c.has("n") {
			return c.accountName(file, id)
		} else if len(c.flags) > 0 || name == "" {
			return strconv.Itoa(id)
		}
		return fmt.Sprintf("%d(%s)", id, name)
	}
	all := []string{show(groups, user.GID)}
	for _, group := range user.Groups {
		if group != user.GID {
			all = append(all, show(groups, group))
		}
	}
	switch {
	case c.has("u"):
		c.println(show(users, user.UID))
	case c.has("g"):
		c.println(all[0])
	case c.has("G"):
		c.println(strings.Join(all, " "))
	default:
		c.printf("uid=%s gid=%s groups=%s\n", show(users, user.UID), all[0], strings.Join(all, ","))
	}
}

func whoami(c *call) {
	name, _ := c.account(users, strconv.Itoa(c.UID))
	if name == "" {
		c.fatal("unknown uid %d", c.UID)
	}
	c.println(name)
}

func hostname(c *call) {
	name := c.Hostname
	if len(c.args) > 0 {
		c.fatal("sethostname: Operation not permitted")
	} else if c.has("i") {
		name = c.Net.IP.String()
	} else if c.has("f") {
		hosts, _ := c.FS.ReadFile("/etc/hosts", 64<<10)
		for line := range strings.Lines(string(hosts)) {
			if fields := strings.Fields(line); len(fields) > 1 && slices.Contains(fields, c.Hostname) {
				name = fields[1]
			}
		}
	}
	c.println(name)
}

func uname(c *call) {
	var parts []string
	for i, text := range []string{"Linux", c.Hostname, "6.0.0-simulated", "x86_64"} {
		if c.has("a") || c.has("snrm"[i:i+1]) || i == 0 && len(c.flags) == 0 {
			parts = append(parts, text)
		}
	}
	c.println(strings.Join(parts, " "))
}

func env(c *call) {
	c.Env = slices.DeleteFunc(slices.Clone(c.Env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return c.has("i") || slices.Contains(c.flags["u"], name)
	})
	pairs := 0
	for pairs < len(c.args) && strings.Contains(c.args[pairs], "=") {
		pairs++
	}
	if c.Env, c.args = proc.MergeEnv(c.Env, c.args[:pairs]), c.args[pairs:]; len(c.args) > 0 {
		c.Exec(c.resolve(c.args))
	}
	printenv(c)
}

func printenv(c *call) {
	if len(c.args) == 0 {
		for _, pair := range c.Env {
			c.println(pair)
		}
	}
	for _, name := range c.args {
		if c.Getenv(name) != "" || slices.Contains(c.Env, name+"=") {
			c.println(c.Getenv(name))
		} else {
			c.status = 1
		}
	}
}

func which(c *call) {
	c.need(1, "COMMAND...")
	for _, name := range c.args {
		if file, err := c.LookPath(name); err == nil {
			c.println(file)
		} else {
			c.status = 1
		}
	}
}

func ps(c *call) {
	if slices.ContainsFunc(c.args, func(arg string) bool { return strings.Trim(arg, "-aAefuxw") != "" }) {
		c.unsupported("a choice of columns")
	}
	c.println("PID   USER     TIME  COMMAND")
	if c.Namespace.Paused {
		c.println("    1 65535     0:00 /pause")
	}
	for _, p := range c.Namespace.Processes() {
		c.printf("%5d %-8s  0:00 %s\n", p.PID, c.accountName(users, p.UID), strings.ReplaceAll(strings.Join(p.Args(), " "), "\n", " "))
	}
}

// named returns the other processes that run one of the operands.
func (c *call) named() []*proc.Process {
	return slices.DeleteFunc(c.Namespace.Processes(), func(p *proc.Process) bool {
		return p == c.Process || !slices.Contains(c.args, path.Base(p.Args()[0]))
	})
}

func pidof(c *call) {
	var pids []string
	for _, p := range slices.Backward(c.named()) {
		pids = append(pids, strconv.Itoa(p.PID))
	}
	if pids == nil {
		c.Exit(1)
	}
	c.println(strings.Join(pids, " "))
}

func killall(c *call) {
	name := "TERM"
	if len(c.args) > 0 && strings.HasPrefix(c.args[0], "-") {
		name, c.args = c.args[0][1:], c.args[1:]
	}
	c.need(1, "[-SIGNAL] NAME...")
	signal, ok := proc.ParseSignal(name)
	if !ok {
		c.fatal("bad signal name '%s'", name)
	} else if len(c.named()) == 0 {
		c.fatal("%s: no process killed", c.args[0])
	}
	for _, p := range c.named() {
		c.ok(c.Send(p, signal), "can't kill pid %d", p.PID)
	}
}

func stty(c *call) {
	if !c.Files[0].IsTerminal() {
		c.fatal("standard input: Not a tty")
	} else if !slices.Equal(c.args, []string{"size"}) {
		c.unsupported("anything but stty size")
	}
	size := cmp.Or(c.Files[0].Size.Load(), &runtime.TerminalSize{})
	c.printf("%d %d\n", size.Height, size.Width)
}

func clearScreen(c *call) { c.printf("\x1b[H\x1b[J") }

func yes(c *call) {
	line := cmp.Or(strings.Join(c.args, " "), "y") + "\n"
	for block := []byte(strings.Repeat(line, 1+512/len(line))); ; {
		_, _ = c.Write(block)
	}
}
