package shell

import (
	"context"
	"errors"
	"io"
	"path"
	goruntime "runtime"
	"strings"
	"syscall"

	"mvdan.cc/sh/v3/syntax"

	"controlplane.example/playground/backend/runtime/sim/proc"
)

var errTooDeep = errors.New("nested too deeply")

// shallowReader stops the parser, which recurses, before it exhausts the stack.
type shallowReader struct{ io.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	if goruntime.Callers(20*maxNesting, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return r.Reader.Read(p)
}

// treeCost is the bytes of syntax tree that a byte of script is taken to need.
const treeCost = 32

func (sh *shell) parse(text string) (*syntax.File, error) {
	if len(text) > maxScript {
		unsupported("a script of over 1 MiB")
	}
	sh.p.Work(len(text) * treeCost)
	file, err := syntax.NewParser().Parse(shallowReader{strings.NewReader(text)}, "")
	if err == nil && tooDeep(file) {
		return nil, errTooDeep
	}
	return file, err
}

// tooDeep finds chains such as 1+1+1, which the parser builds in a loop but all else
// follows by recursion.
func tooDeep(node syntax.Node) (found bool) {
	depth := 0
	syntax.Walk(node, func(node syntax.Node) bool {
		if node == nil {
			depth--
		} else if depth++; depth > 10*maxNesting {
			found = true
		}
		return !found
	})
	return found
}

// script runs text. With last, nothing follows it in this process.
func (sh *shell) script(text string, last bool) {
	sh.p.Allocate(len(text) * treeCost)
	file, err := sh.parse(text)
	sh.execute(file, err, last)
	sh.p.Allocate(-len(text) * treeCost)
}

func (sh *shell) execute(file *syntax.File, err error, last bool) {
	if err == nil {
		sh.list(file.Stmts, last)
		return
	}
	var syntaxError syntax.ParseError
	if !errors.As(err, &syntaxError) {
		fail("syntax error: %v", err)
	}
	// A real shell has run the earlier lines by the time it meets the error.
	for i := 0; i+1 < len(file.Stmts) && file.Stmts[i].End().Line() < syntaxError.Pos.Line(); i++ {
		if tooDeep(file.Stmts[i]) {
			fail("syntax error: %v", errTooDeep)
		}
		sh.list(file.Stmts[i:i+1], false)
	}
	fail("line %d: syntax error: %s", syntaxError.Pos.Line(), syntaxError.Text)
}

func (sh *shell) readScript(name string) string {
	text, err := sh.p.FS.ReadFile(name, maxScript+1)
	if err != nil {
		fail("can't open '%s': %s", name, proc.Describe(err))
	}
	return string(text)
}

// readCommands runs standard input, taking no more of it than each command needs.
func (sh *shell) readCommands() {
	if sh.interactive {
		sh.p.Handle(syscall.SIGTERM, func() {})
		sh.catch(syscall.SIGINT)
	}
	for more := true; more; {
		finished := sh.attempt(func() {
			for text := ""; ; {
				line, err := sh.readLine(sh.prompt(text != ""), sh.complete)
				sh.runTraps()
				text, more = text+line, err == nil || errors.Is(err, context.Canceled)
				file, err := sh.parse(text)
				if !more || !syntax.IsIncomplete(err) && !strings.HasSuffix(text, "\\\n") {
					sh.execute(file, err, false)
					return
				}
			}
		})
		more = more && (finished || sh.interactive)
		sh.leaving = ""
	}
}

func (sh *shell) prompt(continued bool) string {
	dir := sh.p.FS.Dir
	if home := sh.vars["HOME"].value; len(home) > 1 && strings.HasPrefix(dir+"/", home+"/") {
		dir = "~" + dir[len(home):]
	}
	switch {
	case continued:
		return "> "
	case sh.p.FS.User.UID == 0:
		return dir + " # "
	}
	return dir + " $ "
}

// readLine returns a line with its newline, or what came before an error. A caught
// signal gives context.Canceled.
func (sh *shell) readLine(prompt string, complete func(string) string) (string, error) {
	in := sh.p.Files[0]
	if in == nil || in.Read == nil {
		return "", syscall.EBADF
	}
	ctx, cancel := sh.untilSignal()
	defer cancel()
	var line []byte
	for b := make([]byte, 1); len(line) < maxExpansion; {
		var err error
		if in.IsTerminal() {
			_, err = in.Prompt(ctx, prompt, complete, b)
		} else {
			_, err = in.Read(ctx, b)
		}
		if len(line)%64 == 0 {
			sh.p.Step()
		}
		if err != nil {
			return string(line), err
		} else if line = append(line, b[0]); b[0] == '\n' {
			return string(line), nil
		}
	}
	unsupported("a line of over 4 MiB")
	return "", nil
}

// complete returns what all commands or files that fit the line's last word go on with.
func (sh *shell) complete(line string) string {
	start := strings.LastIndexAny(line, " <>|;&=") + 1
	dir, prefix := path.Split(line[start:])
	if start == 0 && dir == "" {
		dir = "/bin/"
	}
	entries, _ := sh.p.FS.ReadDir(dir + ".")
	common, found := "", false
	for _, entry := range entries {
		rest, fits := strings.CutPrefix(entry.Name, prefix)
		if !fits || prefix == "" && rest[0] == '.' {
			continue
		}
		if sh.p.FS.IsDir(dir + entry.Name) {
			rest += "/"
		} else {
			rest += " "
		}
		if !found {
			common, found = rest, true
		}
		for !strings.HasPrefix(rest, common) {
			common = common[:len(common)-1]
		}
	}
	return common
}
