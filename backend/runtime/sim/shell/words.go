package shell

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"

	"controlplane.example/playground/backend/runtime/sim/proc"
)

// spend counts bytes that an expansion is about to produce. They are taken to stay
// in memory until their statement ends.
func (sh *shell) spend(bytes int) {
	if sh.expanded += bytes; sh.expanded > maxExpansion {
		unsupported("a command that expands to over 4 MiB")
	}
	sh.held += bytes
	sh.p.Allocate(bytes)
	sh.p.Work(bytes)
}

// release gives back what was spent since held was mark.
func (sh *shell) release(mark int) {
	sh.p.Allocate(mark - sh.held)
	sh.held = mark
}

// expander prepares for the expansion of a node.
func (sh *shell) expander(node syntax.Node) *expand.Config {
	// In ${x//a/b}, each byte of x may turn into all of b.
	sh.growth = 1
	syntax.Walk(node, func(node syntax.Node) bool {
		if p, ok := node.(*syntax.ParamExp); ok && p.Param != nil && p.Repl != nil && p.Repl.All && p.Repl.With != nil {
			n := len(strings.Join(variables{sh}.values(p.Param.Value), " "))
			sh.spend(n * int(p.Repl.With.End().Offset()-p.Repl.With.Pos().Offset()))
			if p.Repl.With.Lit() == "" {
				sh.growth = min(maxExpansion, sh.growth*(1+n))
			}
		}
		_, substitution := node.(*syntax.CmdSubst)
		return !substitution
	})
	config := &expand.Config{Env: variables{sh}, NoUnset: sh.options["u"], CmdSubst: sh.substitute}
	config.ProcSubst = func(*syntax.ProcSubst) (string, error) {
		return "", fmt.Errorf("the simulated shell does not support process substitution. %s", proc.Elsewhere)
	}
	if !sh.options["f"] {
		config.ReadDir2 = sh.readDir
	}
	return config
}

func must[T any](value T, err error) T {
	var unset expand.UnsetParameterError
	if errors.As(err, &unset) {
		fail("%s: %s", unset.Node.Param.Value, strings.Replace(unset.Message, "unbound variable", "parameter not set", 1))
	} else if err != nil {
		fail("%s", strings.Replace(err.Error(), "division by zero", "divide by zero", 1))
	}
	return value
}

func (sh *shell) fields(words []*syntax.Word) (fields []string) {
	for _, word := range words {
		for field, err := range expand.FieldsSeq(sh.expander(word), word) {
			fields = append(fields, must(field, err))
			sh.spend(len(field)/2 + 8)
		}
	}
	return fields
}

func (sh *shell) literal(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	// The expander leaves backslashes in an unquoted literal, so they become quotes.
	unescaped := &syntax.Word{}
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			text := lit.Value
			for i := strings.IndexByte(text, '\\'); i >= 0 && i+1 < len(text); i = strings.IndexByte(text, '\\') {
				unescaped.Parts = append(unescaped.Parts, &syntax.Lit{Value: text[:i]}, &syntax.SglQuoted{Value: text[i+1 : i+2]})
				text = text[i+2:]
			}
			part = &syntax.Lit{Value: text}
		}
		unescaped.Parts = append(unescaped.Parts, part)
	}
	return must(expand.Literal(sh.expander(word), unescaped))
}

func (sh *shell) arithmetic(expression syntax.ArithmExpr) int {
	return must(expand.Arithm(sh.expander(expression), expression))
}

var leadingTabs = regexp.MustCompile(`(?m)^\t+`)

func (sh *shell) document(r *syntax.Redirect) (text string) {
	if r.Hdoc == nil {
		return ""
	}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		text = r.Hdoc.Lit()
	} else {
		text = must(expand.Document(sh.expander(r.Hdoc), r.Hdoc))
	}
	if r.Op == syntax.DashHdoc {
		return leadingTabs.ReplaceAllString(text, "")
	}
	return text
}

func (sh *shell) matches(word *syntax.Word, text string) bool {
	expression, err := pattern.Regexp(must(expand.Pattern(sh.expander(word), word)), pattern.EntireString)
	matched, _ := regexp.MatchString(expression, text)
	return err == nil && matched
}

func (sh *shell) substitute(w io.Writer, c *syntax.CmdSubst) error {
	r, pipe := proc.Pipe()
	defer r.Release()
	child := func() *proc.Process {
		defer pipe.Release()
		attr := sh.p.Attr
		attr.Files[1] = pipe
		return sh.subshell(attr, func(child *shell) { child.list(c.Stmts, true) })
	}()
	n, _ := io.CopyBuffer(w, io.LimitReader(sh.p.Stream(r), maxExpansion+1), make([]byte, 4096))
	sh.spend(int(n) * sh.growth)
	sh.substitution = sh.p.Await(child)
	return nil
}

func (sh *shell) readDir(dir string) ([]fs.DirEntry, error) {
	infos, err := sh.p.FS.ReadDir(dir)
	sh.spend((1 + len(infos)) * (16 + len(dir)))
	entries := make([]fs.DirEntry, 0, len(infos))
	for _, info := range infos {
		entries = append(entries, dirEntry{info.Name, info.Mode.Type()})
	}
	return entries, err
}

type dirEntry struct {
	name string
	kind fs.FileMode
}

func (e dirEntry) Name() string             { return e.name }
func (e dirEntry) IsDir() bool              { return e.kind.IsDir() }
func (e dirEntry) Type() fs.FileMode        { return e.kind }
func (dirEntry) Info() (fs.FileInfo, error) { return nil, errors.ErrUnsupported }
