package shell

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"unicode"

	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/vfs"
)

// utilities are the built-in commands that need nothing of the shell.
var utilities = map[string]func(p *proc.Process, args []string) int{
	"true":  func(*proc.Process, []string) int { return 0 },
	"false": func(*proc.Process, []string) int { return 1 },
	"pwd":   func(p *proc.Process, _ []string) int { return write(p, p.FS.Dir+"\n") },
	"echo":  echo, "printf": printf, "kill": kill, "test": test, "[": bracket,
}

// write returns an exit code.
func write(p *proc.Process, text string) int {
	_, err := io.WriteString(p.Stdout(), text)
	if p.Check(); err != nil {
		p.Errorf("sh: write error: %s\n", proc.Describe(err))
	}
	return truth(err == nil)
}

// builtin returns nil for any other name.
func (sh *shell) builtin(name string) func(args []string) int {
	switch name {
	case ":":
		return func([]string) int { return 0 }
	case "exit":
		return func(args []string) int {
			sh.status = number(args, sh.status)
			panic(exiting{})
		}
	case "return":
		return func(args []string) int {
			sh.leaving = name
			return number(args, sh.status)
		}
	case "break", "continue":
		return func(args []string) int {
			if sh.leave = min(number(args, 1), sh.loops); sh.leave > 0 {
				sh.leaving = name
			}
			return 0
		}
	case "eval":
		return func(args []string) int {
			sh.script(strings.Join(args, " "), false)
			return sh.status
		}
	case ".", "source":
		return sh.source
	case "exec":
		return sh.exec
	case "set":
		return sh.set
	case "shift":
		return sh.shift
	case "unset":
		return sh.unset
	case "cd":
		return sh.cd
	case "read":
		return sh.read
	case "trap":
		return sh.trap
	case "wait":
		return sh.wait
	case "umask":
		return sh.umask
	case "command":
		return sh.bypass
	case "type":
		return func(args []string) int { return sh.identify(args, true) }
	}
	return nil
}

func number(args []string, otherwise int) int {
	if len(args) == 0 {
		return otherwise
	}
	n, err := strconv.Atoi(args[0])
	if err != nil || n < 0 {
		fail("Illegal number: %s", args[0])
	}
	return n
}

func (sh *shell) source(args []string) int {
	if len(args) == 0 {
		fail(".: filename argument required")
	}
	if sh.script(sh.readScript(args[0]), false); sh.leaving == "return" {
		sh.leaving = ""
	}
	return sh.status
}

func (sh *shell) exec(args []string) int {
	if len(args) == 0 {
		return 0
	}
	sh.status = sh.program(args, true)
	panic(exiting{})
}

func (sh *shell) set(args []string) int {
	if len(args) == 0 {
		sh.listVariables("")
	} else if operands := sh.setOptions(args, ""); operands != nil {
		sh.params = operands
	}
	return 0
}

func (sh *shell) shift(args []string) int {
	n := number(args, 1)
	if n > len(sh.params) {
		return 1
	}
	sh.params = sh.params[n:]
	return 0
}

func (sh *shell) unset(args []string) int {
	for _, name := range args {
		if args[0] == "-f" {
			delete(sh.functions, name)
		} else if sh.vars[name].readOnly {
			fail("unset: %s: is read only", name)
		} else {
			sh.store(name, variable{})
		}
	}
	return 0
}

func (sh *shell) cd(args []string) int {
	dir := cmp.Or(append(slices.Clip(args), sh.vars["HOME"].value)[0], ".")
	if dir == "-" {
		dir = cmp.Or(sh.vars["OLDPWD"].value, ".")
		write(sh.p, dir+"\n")
	}
	view := &sh.p.FS
	info, err := view.Stat(view.Abs(dir))
	if err == nil && !info.Mode.IsDir() {
		err = syscall.ENOTDIR
	}
	if err = cmp.Or(err, view.Access(view.Abs(dir), vfs.Execute)); err != nil {
		sh.complain("cd: can't cd to %s: %s", dir, proc.Describe(err))
		return 2
	}
	sh.assign("OLDPWD", view.Dir)
	view.Dir = view.Abs(dir)
	sh.assign("PWD", view.Dir)
	return 0
}

func (sh *shell) read(args []string) int {
	raw, prompt := false, ""
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		switch {
		case args[0] == "-r":
			raw = true
		case args[0] == "-p" && len(args) > 1:
			prompt, args = args[1], args[1:]
		default:
			unsupported("read " + args[0])
		}
	}
	if len(args) == 0 {
		args = []string{"REPLY"}
	}
	line, err := sh.readLine(prompt, nil)
	for !raw && err == nil && (len(line)-1-len(strings.TrimRight(line[:len(line)-1], `\`)))%2 == 1 {
		var more string
		more, err = sh.readLine("", nil)
		line = line[:len(line)-2] + more
		sh.spend(len(line))
	}
	separators := " \t\n"
	if ifs := sh.vars["IFS"]; ifs.set {
		separators = ifs.value
	}
	line = strings.TrimSuffix(line, "\n")
	for i, name := range args {
		var field string
		field, line = cutField(line, separators, raw, i == len(args)-1)
		sh.assign(name, field)
	}
	return truth(err == nil)
}

// cutField takes the first field off a line, or with last all that is left. Blank
// separators run together, and each other one ends a field, even an empty one.
func cutField(line, separators string, raw, last bool) (field, rest string) {
	blanks := strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return r
		}
		return -1
	}, separators)
	var text []byte
	end := 0
	line = strings.TrimLeft(line, blanks)
	for i := 0; i < len(line); i++ {
		escaped := !raw && line[i] == '\\' && i+1 < len(line)
		if escaped {
			i++
		} else if !last && strings.IndexByte(separators, line[i]) >= 0 {
			if rest = strings.TrimLeft(line[i:], blanks); rest != "" && strings.IndexByte(separators, rest[0]) >= 0 {
				rest = rest[1:]
			}
			break
		}
		if text = append(text, line[i]); escaped || strings.IndexByte(blanks, line[i]) < 0 {
			end = len(text)
		}
	}
	return string(text[:end]), rest
}

func (sh *shell) umask(args []string) int {
	if len(args) == 0 {
		return write(sh.p, fmt.Sprintf("%04o\n", uint32(sh.p.FS.Umask)))
	}
	mask, err := strconv.ParseUint(args[0], 8, 9)
	if err != nil {
		fail("umask: illegal mode: %s", args[0])
	}
	sh.p.FS.Umask = fs.FileMode(mask)
	return 0
}

// bypass runs a command even if a function has its name.
func (sh *shell) bypass(args []string) int {
	for len(args) > 0 && args[0] == "command" {
		args = args[1:]
	}
	if len(args) == 0 {
		return 0
	} else if args[0] == "-v" || args[0] == "-V" {
		return sh.identify(args[1:], args[0] == "-V")
	}
	return sh.command(args, false)
}

func (sh *shell) identify(names []string, verbose bool) (status int) {
	for _, name := range names {
		file, err := sh.attr().LookPath(name)
		what := "is " + file
		switch {
		case sh.functions[name] != nil:
			file, what = name, "is a function"
		case utilities[name] != nil || sh.builtin(name) != nil:
			file, what = name, "is a shell builtin"
		case err != nil:
			file, what, status = "", "not found", 127
		}
		if verbose {
			write(sh.p, name+" "+what+"\n")
		} else if file != "" {
			write(sh.p, file+"\n")
		}
	}
	return status
}
