// Package shell is the sh of simulated containers, after busybox's ash.
//
// mvdan.cc/sh parses and expands words. Its interpreter is not used, because that
// makes pipes and FIFOs on the host and has no signals: here a subshell is a process
// of package proc. The expander's only ways out are globs, which go to the process's
// files, and ~user, which [variables.Get] always answers.
//
// shell.go starts a shell, input.go feeds it, run.go walks the syntax tree, call.go
// runs a simple command, and words.go expands within bounds.
package shell

import (
	"fmt"
	"maps"
	"path"
	"strings"
	"sync/atomic"
	"syscall"

	"mvdan.cc/sh/v3/syntax"

	"controlplane.example/playground/backend/runtime/sim/proc"
)

const (
	// maxScript is the size of one script, in bytes.
	maxScript = 1 << 20
	// maxNesting counts statements inside each other, through calls and subshells.
	maxNesting = 1000
	// maxExpansion is the bytes that the words of one statement may expand to.
	maxExpansion = 4 << 20
)

// Programs returns sh, and those of its built-in commands that are programs too.
func Programs() map[string]proc.Program {
	programs := map[string]proc.Program{"sh": run, "ash": run, "bash": run}
	for name, utility := range utilities {
		programs[name] = func(p *proc.Process) int { return utility(p, p.Args()[1:]) }
	}
	return programs
}

// state is what a subshell inherits.
type state struct {
	name            string
	params          []string
	vars            map[string]variable
	functions       map[string]*syntax.Stmt
	options         map[string]bool
	status, nesting int
	pid, lastJob    int
	// tested counts the enclosing conditions, in which set -e does not apply.
	tested int
}

type shell struct {
	state
	p           *proc.Process
	interactive bool
	// locals holds, for each running function, the variables to put back.
	locals []map[string]variable
	// saved holds the files to put back after each redirection in force.
	saved []proc.Files
	jobs  []*proc.Process
	// leaving is break, continue or return on its way out of so many loops.
	leaving      string
	loops, leave int
	// expanded counts against maxExpansion, each byte so many times as growth says.
	expanded, growth int
	// held is what the statements that are running have spent.
	held int
	// substitution is the status of the statement's last command substitution.
	substitution int

	traps map[syscall.Signal]string
	// pending has a bit for each signal to act on, and wake hints that one came.
	pending atomic.Uint32
	wake    chan struct{}
}

// failure is what a shell panics with to give up: the line if it is interactive, and
// otherwise altogether.
type failure struct {
	status  int
	message string
}

func fail(format string, args ...any) { panic(failure{2, fmt.Sprintf(format, args...)}) }

func unsupported(what string) {
	fail("the simulated shell does not support %s. %s", what, proc.Elsewhere)
}

func newShell(p *proc.Process, s state) *shell {
	return &shell{state: s, p: p, traps: map[syscall.Signal]string{}, wake: make(chan struct{}, 1)}
}

func run(p *proc.Process) int {
	sh := newShell(p, state{
		name: p.Args()[0], pid: p.PID,
		vars: map[string]variable{}, functions: map[string]*syntax.Stmt{}, options: map[string]bool{},
	})
	return sh.main(func() {
		for _, pair := range p.Env {
			name, value, _ := strings.Cut(pair, "=")
			sh.store(name, variable{value: value, set: true, exported: true})
		}
		sh.store("PWD", variable{value: p.FS.Dir, set: true, exported: true})
		sh.assign("IFS", " \t\n")
		operands := sh.setOptions(p.Args()[1:], "cils")
		switch {
		case sh.options["c"] && len(operands) == 0:
			fail("-c requires an argument")
		case sh.options["c"]:
			if len(operands) > 1 {
				sh.name, sh.params = operands[1], operands[2:]
			}
			sh.script(operands[0], true)
		case len(operands) > 0 && !sh.options["s"]:
			text := sh.readScript(operands[0])
			sh.name, sh.params = operands[0], operands[1:]
			sh.script(text, false)
		default:
			sh.params, sh.interactive = operands, p.Files[0].IsTerminal()
			sh.readCommands()
		}
	})
}

// main runs the whole life of a shell or a subshell.
func (sh *shell) main(body func()) int {
	defer func() {
		for i := range sh.saved {
			sh.saved[i].Release()
		}
	}()
	sh.attempt(func() {
		body()
		sh.runTraps()
	})
	if action := sh.traps[0]; action != "" {
		status := sh.status
		sh.leaving = ""
		if sh.attempt(func() { sh.script(action, false) }) {
			sh.status = status
		}
	}
	return sh.status
}

// exiting is what a shell panics with to exit with its present status.
type exiting struct{}

// attempt reports whether body ran to its end.
func (sh *shell) attempt(body func()) (finished bool) {
	nesting, tested := sh.nesting, sh.tested
	defer func() {
		switch reason := recover().(type) {
		case nil:
			return
		case exiting:
			sh.interactive = false
		case failure:
			if sh.status = reason.status; reason.message != "" {
				sh.complain("%s", reason.message)
			}
		default:
			panic(reason)
		}
		sh.restore(0)
		sh.release(0)
		sh.nesting, sh.tested, sh.loops, sh.locals, sh.leaving = nesting, tested, 0, nil, ""
	}()
	body()
	return true
}

func (sh *shell) complain(format string, args ...any) {
	sh.p.Errorf("%s: %s\n", path.Base(sh.name), fmt.Sprintf(format, args...))
}

// subshell runs body in a child process with a copy of the shell's state.
func (sh *shell) subshell(attr proc.Attr, body func(*shell)) *proc.Process {
	inherited := sh.state
	inherited.vars, inherited.functions, inherited.options = maps.Clone(sh.vars), maps.Clone(sh.functions), maps.Clone(sh.options)
	return sh.fork(attr, proc.Command{Args: sh.p.Args(), Program: func(p *proc.Process) int {
		p.Allocate(variableCost * (len(inherited.vars) + len(inherited.functions)))
		child := newShell(p, inherited)
		return child.main(func() { body(child) })
	}})
}

func (sh *shell) fork(attr proc.Attr, command proc.Command) *proc.Process {
	child, err := sh.p.Fork(attr, command)
	if err != nil {
		sh.p.Check()
		fail("can't fork: %s (a simulated container has at most %d processes)", proc.Describe(err), proc.MaxProcesses)
	}
	return child
}

var optionLetters = map[string]string{"errexit": "e", "nounset": "u", "xtrace": "x", "noglob": "f", "allexport": "a", "pipefail": "pipefail"}

// setOptions returns what follows the options, and nil if not even a -- does.
func (sh *shell) setOptions(args []string, extra string) []string {
	for len(args) > 0 && args[0] != "" && strings.Contains("-+", args[0][:1]) {
		word := args[0]
		if args = args[1:]; word == "--" || word == "-" {
			return args
		}
		for _, letter := range word[1:] {
			option := string(letter)
			if letter == 'o' && len(args) > 0 {
				if option = optionLetters[args[0]]; option == "" {
					unsupported("the option -o " + args[0])
				}
				args = args[1:]
			} else if !strings.ContainsRune("euxfa"+extra, letter) {
				unsupported("the option -" + option)
			}
			sh.options[option] = word[0] == '-'
		}
	}
	if len(args) == 0 {
		return nil
	}
	return args
}
