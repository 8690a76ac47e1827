package shell

import (
	"slices"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"controlplane.example/playground/backend/runtime/sim/proc"
)

// list runs statements in turn. With last, nothing follows them in this process, so
// that a final command takes the shell's place, and its signals.
func (sh *shell) list(stmts []*syntax.Stmt, last bool) {
	for i, stmt := range stmts {
		if sh.leaving == "" {
			sh.statement(stmt, last && i == len(stmts)-1)
		}
	}
}

func (sh *shell) statement(stmt *syntax.Stmt, last bool) {
	sh.p.Step()
	sh.runTraps()
	if sh.nesting++; sh.nesting > maxNesting {
		fail("statements are nested more than %d deep", maxNesting)
	}
	held := sh.held
	sh.expanded = 0
	switch {
	case stmt.Background:
		sh.background(stmt)
	case stmt.Negated:
		sh.status = truth(!sh.holds(func() { sh.redirected(stmt, false) }))
	default:
		sh.redirected(stmt, last)
	}
	sh.release(held)
	sh.nesting--
	sh.runTraps()
}

func truth(ok bool) int {
	if ok {
		return 0
	}
	return 1
}

// holds runs a condition.
func (sh *shell) holds(condition func()) bool {
	sh.tested++
	condition()
	sh.tested--
	return sh.status == 0
}

// finish sets the status of a command that set -e applies to.
func (sh *shell) finish(status int) {
	if sh.status = status; status != 0 && sh.options["e"] && sh.tested == 0 {
		panic(exiting{})
	}
}

func (sh *shell) redirected(stmt *syntax.Stmt, last bool) {
	// The words of a simple command are expanded before its redirections take effect.
	var args []string
	call, simple := stmt.Cmd.(*syntax.CallExpr)
	if sh.substitution = 0; simple {
		args = sh.fields(call.Args)
	}
	mark := len(sh.saved)
	switch {
	case !sh.redirect(stmt.Redirs, slices.Equal(args, []string{"exec"})):
		sh.finish(1)
	case simple:
		sh.finish(sh.call(call.Assigns, args, last))
	default:
		sh.compound(stmt.Cmd, last)
	}
	sh.restore(mark)
}

func (sh *shell) compound(command syntax.Command, last bool) {
	switch c := command.(type) {
	case nil:
		sh.status = 0
	case *syntax.Block:
		sh.list(c.Stmts, last)
	case *syntax.Subshell:
		sh.finish(sh.p.Await(sh.subshell(sh.p.Attr, func(child *shell) { child.list(c.Stmts, true) })))
	case *syntax.BinaryCmd:
		if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
			sh.finish(sh.pipeline(c))
		} else if sh.holds(func() { sh.statement(c.X, false) }) == (c.Op == syntax.AndStmt) && sh.leaving == "" {
			sh.statement(c.Y, last)
		}
	case *syntax.IfClause:
		for c != nil && len(c.Cond) > 0 && !sh.holds(func() { sh.list(c.Cond, false) }) && sh.leaving == "" {
			c = c.Else
		}
		if c == nil {
			sh.status = 0
		} else {
			sh.list(c.Then, last)
		}
	case *syntax.WhileClause:
		sh.loop(c.Do, func() bool { return sh.holds(func() { sh.list(c.Cond, false) }) != c.Until })
	case *syntax.ForClause:
		sh.loop(c.Do, sh.iterator(c))
	case *syntax.CaseClause:
		sh.choose(c)
	case *syntax.FuncDecl:
		if sh.functions[c.Name.Value] == nil {
			sh.p.Allocate(variableCost + treeCost*int(c.End().Offset()-c.Pos().Offset()))
		}
		sh.functions[c.Name.Value], sh.status = c.Body, 0
	case *syntax.DeclClause:
		sh.declare(c)
	case *syntax.TestClause:
		sh.finish(truth(sh.condition(c.X)))
	case *syntax.ArithmCmd:
		sh.finish(truth(sh.arithmetic(c.X) != 0))
	case *syntax.LetClause:
		value := 0
		for _, expression := range c.Exprs {
			value = sh.arithmetic(expression)
		}
		sh.finish(truth(value != 0))
	case *syntax.TimeClause:
		start := time.Now()
		if c.Stmt != nil {
			sh.statement(c.Stmt, false)
		}
		took := time.Since(start)
		sh.p.Errorf("real\t%dm %.2fs\n", took/time.Minute, (took % time.Minute).Seconds())
	default:
		unsupported("this kind of command")
	}
}

func (sh *shell) loop(body []*syntax.Stmt, next func() bool) {
	status := 0
	sh.loops++
	for sh.leaving == "" && next() {
		sh.p.Step()
		sh.list(body, false)
		status = sh.status
		if sh.leaving == "continue" && sh.leave == 1 {
			sh.leaving = ""
		}
	}
	sh.loops--
	if sh.leaving == "return" {
		return
	}
	if sh.leave--; sh.leave <= 0 {
		sh.leaving = ""
	}
	sh.status = status
}

func (sh *shell) iterator(c *syntax.ForClause) (next func() bool) {
	if c.Select {
		unsupported("select")
	}
	if loop, ok := c.Loop.(*syntax.CStyleLoop); ok {
		advance, held := loop.Init, sh.held
		return func() bool {
			sh.release(held)
			if sh.expanded = 0; advance != nil {
				sh.arithmetic(advance)
			}
			advance = loop.Post
			return loop.Cond == nil || sh.arithmetic(loop.Cond) != 0
		}
	}
	loop, items := c.Loop.(*syntax.WordIter), sh.params
	if loop.InPos.IsValid() {
		items = sh.fields(loop.Items)
	}
	return func() bool {
		if len(items) == 0 {
			return false
		}
		sh.assign(loop.Name.Value, items[0])
		items = items[1:]
		return true
	}
}

func (sh *shell) choose(c *syntax.CaseClause) {
	word, fallen := sh.literal(c.Word), false
	status := 0
	for _, item := range c.Items {
		if fallen || slices.ContainsFunc(item.Patterns, func(pattern *syntax.Word) bool { return sh.matches(pattern, word) }) {
			if sh.list(item.Stmts, false); len(item.Stmts) > 0 {
				status = sh.status
			}
			if fallen = item.Op == syntax.Fallthrough; item.Op == syntax.Break {
				break
			}
		}
	}
	sh.status = status
}

func (sh *shell) pipeline(c *syntax.BinaryCmd) int {
	left, right := func() (left, right *proc.Process) {
		r, w := proc.Pipe()
		defer r.Release()
		defer w.Release()
		writer, reader := sh.p.Attr, sh.p.Attr
		if writer.Files[1], reader.Files[0] = w, r; c.Op == syntax.PipeAll {
			writer.Files[2] = w
		}
		left = sh.subshell(writer, func(child *shell) { child.statement(c.X, true) })
		return left, sh.subshell(reader, func(child *shell) { child.statement(c.Y, true) })
	}()
	first, second := sh.p.Await(left), sh.p.Await(right)
	if second == 0 && sh.options["pipefail"] {
		return first
	}
	return second
}

// maxJobs is how many finished background jobs are remembered for wait.
const maxJobs = 1024

func (sh *shell) background(stmt *syntax.Stmt) {
	attr, foreground := sh.p.Attr, *stmt
	attr.Files[0], attr.Terminal, foreground.Background = proc.Null(), nil, false
	job := sh.subshell(attr, func(child *shell) { child.statement(&foreground, true) })
	if i := slices.IndexFunc(sh.jobs, ended); i >= 0 && len(sh.jobs) >= maxJobs {
		sh.jobs = slices.Delete(sh.jobs, i, i+1)
	}
	sh.jobs, sh.lastJob, sh.status = append(sh.jobs, job), job.PID, 0
}

func ended(p *proc.Process) bool { return p.Context().Err() != nil }
