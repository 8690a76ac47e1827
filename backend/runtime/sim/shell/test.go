package shell

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/vfs"
)

func bracket(p *proc.Process, args []string) int {
	if len(args) == 0 || args[len(args)-1] != "]" {
		p.Errorf("sh: missing ]\n")
		return 2
	}
	return test(p, args[:len(args)-1])
}

func test(p *proc.Process, args []string) int {
	t := tester{p: p, args: args}
	if len(args) > maxNesting {
		t.args, t.err = nil, errors.New("too many arguments")
	}
	result := t.or()
	if len(t.args) == 1 && slices.Contains(comparisons, t.args[0]) {
		t.err = fmt.Errorf("%s: argument expected", t.args[0])
	} else if len(t.args) > 0 {
		t.err = fmt.Errorf("%s: unknown operand", t.args[0])
	}
	if t.err != nil {
		p.Errorf("sh: %v\n", t.err)
		return 2
	}
	return truth(result)
}

// tester consumes the arguments of test as it evaluates them.
type tester struct {
	p    *proc.Process
	args []string
	err  error
}

func (t *tester) accept(word string) bool {
	if len(t.args) == 0 || t.args[0] != word {
		return false
	}
	t.args = t.args[1:]
	return true
}

func (t *tester) or() bool {
	result := t.and()
	for t.accept("-o") {
		result = t.and() || result
	}
	return result
}

func (t *tester) and() bool {
	result := t.primary()
	for t.accept("-a") {
		result = t.primary() && result
	}
	return result
}

var comparisons = strings.Fields("= == != < > -eq -ne -lt -le -gt -ge -nt -ot")

func (t *tester) primary() bool {
	args := t.args
	switch {
	case len(args) == 0:
		return false
	case len(args) >= 3 && slices.Contains(comparisons, args[1]):
		t.args = args[3:]
		return t.binary(args[0], args[1], args[2])
	case len(args) >= 2 && t.accept("!"):
		return !t.primary()
	case len(args) >= 2 && t.accept("("):
		result := t.or()
		if !t.accept(")") {
			t.err = errors.New("closing paren expected")
		}
		return result
	case len(args) >= 2 && len(args[0]) == 2 && args[0][0] == '-':
		t.args = args[2:]
		return t.unary(args[0], args[1])
	}
	t.args = args[1:]
	return args[0] != ""
}

func (t *tester) unary(operator, operand string) bool {
	view := t.p.FS
	info, err := view.Stat(operand)
	kinds := map[string]fs.FileMode{"-f": 0, "-d": fs.ModeDir, "-c": fs.ModeDevice, "-b": fs.ModeIrregular, "-p": fs.ModeNamedPipe, "-S": fs.ModeSocket}
	if kind, ok := kinds[operator]; ok {
		return err == nil && info.Mode.Type() == kind
	}
	switch operator {
	case "-n", "-z":
		return (operand == "") == (operator == "-z")
	case "-e":
		return err == nil
	case "-s":
		return info.Size > 0
	case "-L", "-h":
		info, _ = view.Lstat(operand)
		return info.Target != ""
	case "-x", "-w", "-r":
		return view.Access(operand, vfs.Execute<<strings.Index("xwr", operator[1:])) == nil
	case "-t":
		fd := t.number(operand)
		return fd >= 0 && fd < len(t.p.Files) && t.p.Files[fd].IsTerminal()
	}
	t.err = fmt.Errorf("%s: unknown operand", operator)
	return false
}

func (t *tester) binary(a, operator, b string) bool {
	switch operator {
	case "=", "==", "!=":
		return (a == b) == (operator != "!=")
	case "<":
		return a < b
	case ">":
		return a > b
	case "-ot":
		return t.binary(b, "-nt", a)
	case "-nt":
		x, errX := t.p.FS.Stat(a)
		y, errY := t.p.FS.Stat(b)
		return errX == nil && errY == nil && x.Modified.After(y.Modified)
	}
	x, y := t.number(a), t.number(b)
	return map[string]bool{"-eq": x == y, "-ne": x != y, "-lt": x < y, "-le": x <= y, "-gt": x > y, "-ge": x >= y}[operator]
}

func (t *tester) number(text string) int {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if text == "" {
		t.err = errors.New("bad number")
	} else if err != nil {
		t.err = fmt.Errorf("%s: bad number", text)
	}
	return n
}

// condition evaluates what stands between [[ and ]].
func (sh *shell) condition(expression syntax.TestExpr) bool {
	text := func(operand syntax.TestExpr) string { return sh.literal(operand.(*syntax.Word)) }
	switch e := expression.(type) {
	case *syntax.ParenTest:
		return sh.condition(e.X)
	case *syntax.UnaryTest:
		if e.Op == syntax.TsNot {
			return !sh.condition(e.X)
		}
		return test(sh.p, []string{e.Op.String(), text(e.X)}) == 0
	case *syntax.BinaryTest:
		switch e.Op {
		case syntax.AndTest:
			return sh.condition(e.X) && sh.condition(e.Y)
		case syntax.OrTest:
			return sh.condition(e.X) || sh.condition(e.Y)
		case syntax.TsMatch, syntax.TsMatchShort, syntax.TsNoMatch:
			return sh.matches(e.Y.(*syntax.Word), text(e.X)) == (e.Op != syntax.TsNoMatch)
		case syntax.TsReMatch:
			return must(regexp.MatchString(text(e.Y), text(e.X)))
		}
		return test(sh.p, []string{text(e.X), e.Op.String(), text(e.Y)}) == 0
	}
	return text(expression) != ""
}
