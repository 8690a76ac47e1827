package shell

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"controlplane.example/playground/backend/runtime/sim/proc"
)

// variableCost is the bytes that a variable takes beside its name and value.
const variableCost = 64

type variable struct {
	value                   string
	set, exported, readOnly bool
}

// store puts a variable in place, or removes it if it is the zero value.
func (sh *shell) store(name string, v variable) {
	bytes := 0
	if old, found := sh.vars[name]; found {
		bytes -= variableCost + len(name) + len(old.value)
		delete(sh.vars, name)
	}
	if v != (variable{}) {
		bytes += variableCost + len(name) + len(v.value)
		// A short piece of a long text must not keep all of that alive.
		v.value = strings.Clone(v.value)
		sh.vars[strings.Clone(name)] = v
	}
	sh.p.Allocate(bytes)
}

func (sh *shell) assign(name, value string) {
	v := sh.vars[name]
	if v.readOnly {
		fail("%s: is read only", name)
	}
	sh.store(name, variable{value: value, set: true, exported: v.exported || sh.options["a"]})
}

func (sh *shell) export(name string) {
	v := sh.vars[name]
	v.exported = true
	sh.store(name, v)
}

// value expands the right side of an assignment.
func (sh *shell) value(a *syntax.Assign) string {
	if a.Array != nil || a.Index != nil {
		unsupported("arrays")
	}
	if a.Append {
		sh.spend(len(sh.vars[a.Name.Value].value))
		return sh.vars[a.Name.Value].value + sh.literal(a.Value)
	}
	return sh.literal(a.Value)
}

// declare runs export, readonly, local and declare.
func (sh *shell) declare(c *syntax.DeclClause) {
	var words []string
	for _, a := range c.Args {
		switch {
		case a.Name == nil:
			words = append(words, sh.fields([]*syntax.Word{a.Value})...)
		case a.Naked:
			words = append(words, a.Name.Value)
		default:
			words = append(words, a.Name.Value+"="+sh.value(a))
		}
	}
	kind := c.Variant.Value
	if sh.status = 0; kind == "export" && (len(words) == 0 || words[0] == "-p") {
		sh.listVariables("export ")
		return
	}
	for _, word := range words {
		name, value, assigned := strings.Cut(word, "=")
		if strings.HasPrefix(name, "-") {
			unsupported(kind + " " + name)
		} else if !syntax.ValidName(name) {
			fail("%s: %s: bad variable name", kind, name)
		}
		if top := len(sh.locals) - 1; kind != "export" && kind != "readonly" && top >= 0 {
			if _, seen := sh.locals[top][name]; !seen {
				sh.locals[top][name] = sh.vars[name]
				sh.p.Allocate(len(sh.vars[name].value))
				sh.store(name, variable{exported: sh.vars[name].exported})
			}
		}
		if assigned {
			sh.assign(name, value)
		}
		v := sh.vars[name]
		v.exported, v.readOnly = v.exported || kind == "export", v.readOnly || kind == "readonly"
		sh.store(name, v)
	}
}

// listVariables lists only the exported ones if there is a prefix.
func (sh *shell) listVariables(prefix string) {
	for _, name := range slices.Sorted(maps.Keys(sh.vars)) {
		if v := sh.vars[name]; v.set && (v.exported || prefix == "") {
			write(sh.p, prefix+name+"='"+strings.ReplaceAll(v.value, "'", `'"'"'`)+"'\n")
		}
	}
}

// variables is the shell as the expander sees it.
type variables struct{ *shell }

// values returns nil for a parameter that is not set.
func (sh variables) values(name string) []string {
	number := func(n int) []string { return []string{strconv.Itoa(n)} }
	switch name {
	case "@", "*":
		return sh.params
	case "#":
		return number(len(sh.params))
	case "?":
		return number(sh.status)
	case "$":
		return number(sh.pid)
	case "!":
		return number(sh.lastJob)
	case "PPID":
		return number(sh.p.PPID)
	case "RANDOM":
		return number(rand.IntN(32768))
	case "0":
		return []string{sh.name}
	case "HOME root":
		return []string{"/root"}
	}
	if user, ok := strings.CutPrefix(name, "HOME "); ok {
		// Left unanswered, the expander would ask the host about the user.
		return []string{"~" + user}
	} else if v := sh.vars[name]; v.set {
		return []string{v.value}
	} else if i, err := strconv.Atoi(name); err == nil && i > 0 && i <= len(sh.params) {
		return sh.params[i-1 : i]
	}
	return nil
}

func (sh variables) Get(name string) expand.Variable {
	values := sh.values(name)
	sh.spend(proc.Size(values) * sh.growth)
	if name == "@" || name == "*" {
		return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, values...)}
	} else if values == nil {
		return expand.Variable{}
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: values[0]}
}

func (sh variables) Each(visit func(string, expand.Variable) bool) {
	for name := range sh.vars {
		if !visit(name, sh.Get(name)) {
			return
		}
	}
}

func (sh variables) Set(name string, v expand.Variable) error {
	sh.assign(name, v.String())
	return nil
}
