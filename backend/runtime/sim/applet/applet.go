// Package applet holds the commands of the simulated busybox, grouped in files by
// what they work on. Each follows busybox in its usual flags, output and exit codes,
// and refuses any other flag by name. Regular expressions are Go's, so they have no
// back-references.
package applet

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/vfs"
)

// maxLine is the longest line that a command reads, in bytes.
const maxLine = 4 << 20

// applet is a command and its flags: names apart by spaces, aliases joined by |, and
// a colon after those that take a value, or ? if it may be attached. A first + ends flags at the first operand,
// and a lone - means that there are none at all.
type applet struct {
	run   func(*call)
	flags string
}

var applets = map[string]applet{
	"awk": {awk, "+ F:"}, "base64": {base64Command, "d|decode w:"}, "basename": {basename, ""}, "cat": {cat, "n"},
	"chmod": {chmod, "-"}, "chown": {chown, "R"}, "clear": {clearScreen, ""}, "cp": {cp, "r|R a p f v L"},
	"curl": {curl, curlFlags}, "cut": {cut, "d: f: c|b: s"}, "date": {date, "u R I? d:"}, "dd": {dd, ""},
	"dirname": {dirname, ""}, "egrep": {grep, grepFlags}, "env": {env, "+ i u:"}, "expr": {expr, "-"}, "find": {find, "-"},
	"grep": {grep, grepFlags}, "head": {head, "n: c: q"}, "hostname": {hostname, "i f s"}, "httpd": {httpd, "f v p: h:"},
	"id": {id, "u g G n"}, "ifconfig": {ifconfig, "a"}, "ip": {ip, "4"}, "killall": {killall, "-"}, "ln": {ln, "s f n"},
	"ls": {ls, "l a A 1 d h R t r n F L color"}, "md5sum": {checksum, ""}, "mkdir": {mkdir, "p m:"}, "mktemp": {mktemp, "d"},
	"mv": {mv, "f"}, "nc": {nc, "l k z v u n p: w:"}, "netstat": {netstat, "t u l n p a"}, "nslookup": {nslookup, "-"},
	"pidof": {pidof, ""}, "ping": {ping, "c: W: w: i: q 4"}, "printenv": {printenv, ""}, "ps": {ps, "-"},
	"readlink": {readlink, ""}, "rm": {rm, "r|R f"}, "rmdir": {rmdir, ""}, "sed": {sed, "n i E|r e:"}, "seq": {seq, "s:"},
	"sha256sum": {checksum, ""}, "sleep": {sleep, "-"}, "sort": {sortLines, "n r u f k: t:"}, "stat": {stat, "L c:"},
	"stty": {stty, "-"}, "sync": {func(*call) {}, ""}, "tail": {tail, "n: c: f F q"},
	"tar": {tarCommand, "c x t z v m o p f: C: no-same-permissions no-same-owner"}, "tee": {tee, "a"},
	"timeout": {timeout, "+ s:"}, "touch": {touch, "c"}, "tr": {tr, "d s c"}, "uname": {uname, "a s n r m"},
	"uniq": {uniq, "c d u"}, "usleep": {usleep, ""}, "watch": {watch, "+ n: t"}, "wc": {wc, "l w c|m"}, "wget": {wget, wgetFlags},
	"which": {which, ""}, "whoami": {whoami, ""}, "xargs": {xargs, "+ n: I: r"}, "yes": {yes, "-"},
}

// Programs returns every command by name.
func Programs() map[string]proc.Program {
	programs := map[string]proc.Program{}
	for name, a := range applets {
		programs[name] = func(p *proc.Process) int {
			c := &call{Process: p, name: name, failure: 1}
			c.parse(a.flags, p.Args()[1:])
			a.run(c)
			return c.status
		}
	}
	return programs
}

// call is one run of a command.
type call struct {
	*proc.Process
	name  string
	args  []string
	flags map[string][]string
	// status is the exit code so far, and failure the one that an error sets.
	status, failure int
	// instructions is the size of its regular expressions, which prices each line.
	instructions int
}

func (c *call) parse(spec string, args []string) {
	if c.flags = map[string][]string{}; spec == "-" {
		c.args = args
		return
	}
	if c.name == "tar" && len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		args = slices.Concat([]string{"-" + args[0]}, args[1:])
	}
	// flag records a flag, and reports whether it took a value.
	flag := func(dashes, name, attached string) bool {
		for entry := range strings.FieldsSeq(spec) {
			entry, valued := strings.CutSuffix(entry, ":")
			entry, optional := strings.CutSuffix(entry, "?")
			if names := strings.Split(entry, "|"); slices.Contains(names, name) {
				if valued && attached == "" && len(args) == 0 {
					c.fatal("option requires an argument: %s", name)
				} else if valued && attached == "" {
					attached, args = args[0], args[1:]
				}
				c.flags[names[0]] = append(c.flags[names[0]], attached)
				return valued || optional
			}
		}
		c.unsupported("the option " + dashes + name)
		return false
	}
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		numeric := len(arg) > 1 && arg[0] == '-' && strings.Trim(arg[1:], "0123456789") == ""
		switch {
		case arg == "--":
			c.args, args = append(c.args, args...), nil
		case arg == "--help":
			c.Errorf("%s is simulated. Its options, with a colon where one takes a value: %s\n", c.name, strings.TrimPrefix(spec, "+ "))
			c.Exit(0)
		case numeric && (c.name == "head" || c.name == "tail"):
			flag("-", "n", arg[1:])
		case len(arg) < 2 || arg[0] != '-' || numeric && c.name == "seq":
			if c.args = append(c.args, arg); strings.HasPrefix(spec, "+") {
				c.args, args = append(c.args, args...), nil
			}
		case arg[1] == '-':
			name, value, _ := strings.Cut(arg[2:], "=")
			flag("--", name, value)
		default:
			for i := 1; i < len(arg) && !flag("-", arg[i:i+1], arg[i+1:]); {
				i++
			}
		}
	}
}

func (c *call) has(flag string) bool { return c.flags[flag] != nil }

// value returns the last value of a flag.
func (c *call) value(flag, otherwise string) string {
	if values := c.flags[flag]; values != nil {
		return values[len(values)-1]
	}
	return otherwise
}

func (c *call) number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		c.fatal("invalid number '%s'", text)
	}
	return n
}

func (c *call) need(operands int, usage string) {
	if len(c.args) < operands {
		c.Errorf("Usage: %s %s\n", c.name, usage)
		c.Exit(c.failure)
	}
}

func (c *call) complain(format string, args ...any) {
	c.Check()
	c.Errorf("%s: %s\n", c.name, fmt.Sprintf(format, args...))
	c.status = c.failure
}

func (c *call) fatal(format string, args ...any) {
	c.complain(format, args...)
	c.Exit(c.status)
}

func (c *call) unsupported(what string) {
	c.fatal("the simulated %s does not support %s. %s", c.name, what, proc.Elsewhere)
}

// ok complains of an error, if there is one, after saying what failed.
func (c *call) ok(err error, format string, args ...any) bool {
	if err != nil {
		c.complain("%s: %s", fmt.Sprintf(format, args...), proc.Describe(err))
	}
	return err == nil
}

// must is ok, but does not go on after an error.
func (c *call) must(err error, format string, args ...any) {
	if !c.ok(err, format, args...) {
		c.Exit(c.status)
	}
}

// Write writes to standard output, and ends the command if that fails.
func (c *call) Write(p []byte) (int, error) {
	n, err := c.Stdout().Write(p)
	c.must(err, "write error")
	return n, nil
}

func (c *call) printf(format string, args ...any) { _, _ = fmt.Fprintf(c, format, args...) }

func (c *call) println(text string) { c.printf("%s\n", text) }

// with runs use on an open file, where - is standard input or output.
func (c *call) with(name string, flag vfs.Flag, use func(proc.Stream)) {
	if name == "-" && flag == vfs.Reading {
		use(c.Stdin())
		return
	} else if name == "-" {
		use(c.Stdout())
		return
	}
	format := "can't open '%s'"
	if slices.Contains([]string{"grep", "wc", "sed", "head", "cut", "sort", "tee"}, c.name) {
		format = "%s"
	}
	if file, err := c.Open(name, flag); c.ok(err, format, name) {
		defer file.Release()
		use(c.Stream(file))
	}
}

// inputs visits the files that the operands name, or standard input.
func (c *call) inputs(visit func(name string, r io.Reader)) {
	if len(c.args) == 0 {
		c.args = []string{"-"}
	}
	for _, name := range c.args {
		c.with(name, vfs.Reading, func(s proc.Stream) { visit(name, s) })
	}
}

// lines yields each line with its newline, if it has one.
func (c *call) lines(r io.Reader) func(yield func(string) bool) {
	return func(yield func(string) bool) {
		scanner := bufio.NewScanner(r)
		scanner.Buffer(nil, maxLine)
		scanner.Split(func(data []byte, last bool) (int, []byte, error) {
			n, line, err := bufio.ScanLines(data, last)
			if line != nil {
				line = data[:n]
			}
			return n, line, err
		})
		for scanner.Scan() {
			steps := (4 + c.instructions) * len(scanner.Bytes())
			if steps > maxMatch {
				c.unsupported("so large a pattern on so long a line")
			}
			if c.Work(512 + steps); !yield(scanner.Text()) {
				return
			}
		}
		if errors.Is(scanner.Err(), bufio.ErrTooLong) {
			c.unsupported("a line of over 4 MiB")
		}
		c.ok(scanner.Err(), "read error")
	}
}

// eachLine visits all lines of all inputs, without their newlines.
func (c *call) eachLine(visit func(line string)) {
	c.inputs(func(_ string, r io.Reader) {
		for line := range c.lines(r) {
			visit(strings.TrimSuffix(line, "\n"))
		}
	})
}

func (c *call) copy(w io.Writer, r io.Reader) int64 {
	n, err := io.Copy(w, r)
	c.must(err, "I/O error")
	return n
}

// resolve finds a program, or ends the command.
func (c *call) resolve(args []string) proc.Command {
	command, err := c.Resolve(c.Attr, args)
	if errors.Is(err, proc.ErrNotFound) {
		c.failure = 127
		c.fatal("can't execute '%s': No such file or directory\n[playground] %s", args[0], proc.Missing(args[0]))
	}
	c.must(err, "can't execute '%s'", args[0])
	return command
}

func (c *call) spawn(args []string) *proc.Process {
	child, err := c.Fork(c.Attr, c.resolve(args))
	c.must(err, "fork")
	return child
}
