package shell

import (
	"errors"
	"path"
	"slices"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"

	"controlplane.example/playground/backend/runtime/sim/proc"
)

// call runs a simple command.
func (sh *shell) call(assigns []*syntax.Assign, args []string, last bool) int {
	shadowed := map[string]variable{}
	var trace []string
	for _, a := range assigns {
		name, value := a.Name.Value, sh.value(a)
		if _, seen := shadowed[name]; !seen && len(args) > 0 {
			shadowed[name] = sh.vars[name]
			sh.export(name)
		}
		sh.assign(name, value)
		trace = append(trace, name+"="+value)
	}
	if sh.options["x"] {
		sh.p.Errorf("+ %s\n", strings.Join(append(trace, args...), " "))
	}
	var status int
	switch {
	case len(args) > 0 && sh.functions[args[0]] != nil:
		status = sh.function(sh.functions[args[0]], args[1:])
	case len(args) > 0:
		status = sh.command(args, last)
	default:
		status = sh.substitution
	}
	for name, old := range shadowed {
		sh.store(name, old)
	}
	return status
}

func (sh *shell) function(body *syntax.Stmt, args []string) int {
	params, loops := sh.params, sh.loops
	sh.params, sh.loops, sh.locals = args, 0, append(sh.locals, map[string]variable{})
	sh.statement(body, false)
	top := len(sh.locals) - 1
	for name, old := range sh.locals[top] {
		sh.p.Allocate(-len(old.value))
		sh.store(name, old)
	}
	sh.params, sh.loops, sh.locals, sh.leaving = params, loops, sh.locals[:top], ""
	return sh.status
}

// command runs a built-in command or a program.
func (sh *shell) command(args []string, last bool) int {
	if utility := utilities[args[0]]; utility != nil {
		return utility(sh.p, args[1:])
	} else if builtin := sh.builtin(args[0]); builtin != nil {
		return builtin(args[1:])
	}
	return sh.program(args, last && len(sh.traps) == 0)
}

// program runs a file, in the shell's place if replace is set.
func (sh *shell) program(args []string, replace bool) int {
	attr := sh.attr()
	command, err := sh.p.Resolve(attr, args)
	if errors.Is(err, syscall.ENOEXEC) {
		file, _ := attr.LookPath(args[0])
		command, err = proc.Command{Program: run, Args: slices.Concat([]string{"sh", file}, args[1:])}, nil
	}
	switch {
	case errors.Is(err, proc.ErrNotFound), errors.Is(err, syscall.ENOENT) && strings.HasSuffix(path.Dir(args[0]), "bin"):
		sh.complain("%s: not found", args[0])
		sh.p.Errorf("[playground] %s\n", proc.Missing(path.Base(args[0])))
		return 127
	case errors.Is(err, syscall.ENOENT):
		sh.complain("%s: not found", args[0])
		return 127
	case err != nil:
		sh.complain("%s: %s", args[0], proc.Describe(err))
		return 126
	case replace:
		sh.p.Env = attr.Env
		sh.p.Exec(command)
	}
	return sh.p.Await(sh.fork(attr, command))
}

// attr is what a program started now would inherit.
func (sh *shell) attr() proc.Attr {
	attr := sh.p.Attr
	attr.Env = nil
	for name, v := range sh.vars {
		if v.exported && v.set {
			attr.Env = append(attr.Env, name+"="+v.value)
		}
	}
	sh.spend(proc.Size(attr.Env))
	slices.Sort(attr.Env)
	return attr
}
