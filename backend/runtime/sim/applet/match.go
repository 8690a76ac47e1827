package applet

import (
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"controlplane.example/playground/backend/runtime/sim/vfs"
)

const (
	grepFlags  = "i v c n q l o w x h H s r|R E F e: m: A: B: C: color"
	maxPattern = 4096
	// maxMatch bounds the work on one line, since a kill cannot interrupt a match.
	maxMatch = 64 << 20
)

// Between brackets a backslash is an ordinary character, but in \t and \n.
var backslashes = strings.NewReplacer(`\t`, `\t`, `\n`, `\n`, `\`, `\\`)

var bracketed = regexp.MustCompile(`^\[\^?\]?(?:\[:\w+:\]|[^\]])*\]`)

// compile reads a POSIX regular expression, basic unless extended.
func (c *call) compile(pattern string, extended, fold bool) *regexp.Regexp {
	if len(pattern) > maxPattern {
		c.unsupported("a pattern of over 4096 bytes")
	}
	var out strings.Builder
	if fold {
		out.WriteString("(?i)")
	}
	for i := 0; i < len(pattern); i++ {
		if set := bracketed.FindString(pattern[i:]); set != "" {
			out.WriteString(backslashes.Replace(set))
			i += len(set) - 1
			continue
		}
		piece := pattern[i : i+1]
		escaped := piece == `\` && i+1 < len(pattern)
		if escaped {
			i++
			piece = pattern[i : i+1]
		}
		switch {
		case escaped && (piece == "<" || piece == ">"):
			piece = `\b`
		case !extended && strings.Contains("(){}|+?", piece):
			if !escaped {
				piece = `\` + piece
			}
		case escaped || i == 0 && piece == "*", !extended && misplacedAnchor(pattern[:i], piece, pattern[i+1:]):
			piece = `\` + piece
		}
		out.WriteString(piece)
	}
	compiled, err := regexp.Compile(out.String())
	if err != nil {
		c.fatal("bad regex '%s': %v", pattern, err)
	}
	// Neither step fails for what has compiled once.
	tree, _ := syntax.Parse(out.String(), syntax.Perl)
	program, _ := syntax.Compile(tree.Simplify())
	c.instructions += len(program.Inst)
	c.Work(64 * len(program.Inst))
	compiled.Longest()
	return compiled
}

// misplacedAnchor reports whether piece is a ^ or $ that stands for itself in a basic
// expression, as in ${NAME}.
func misplacedAnchor(before, piece, after string) bool {
	return piece == "^" && before != "" && !strings.HasSuffix(before, `\(`) && !strings.HasSuffix(before, `\|`) ||
		piece == "$" && after != "" && !strings.HasPrefix(after, `\)`) && !strings.HasPrefix(after, `\|`)
}

func grep(c *call) {
	c.failure = 2
	patterns := slices.Clone(c.flags["e"])
	if patterns == nil {
		c.need(1, "[-ivcnqlowxhHsrEF] [-m N] [-A|B|C N] { PATTERN | -e PATTERN... } [FILE]...")
		patterns, c.args = c.args[:1], c.args[1:]
	}
	for i, pattern := range patterns {
		if c.has("F") {
			pattern = regexp.QuoteMeta(pattern)
		}
		patterns[i] = "(?:" + c.compile(pattern, c.has("E") || c.has("F") || c.name == "egrep", c.has("i")).String() + ")"
	}
	pattern := strings.Join(patterns, "|")
	if c.has("x") {
		pattern = "^(?:" + pattern + ")$"
	} else if c.has("w") {
		pattern = `\b(?:` + pattern + `)\b`
	}
	if len(pattern) > 2*maxPattern {
		c.unsupported("so many patterns")
	}
	matcher, err := regexp.Compile(pattern)
	c.must(err, "bad regex")
	matcher.Longest()
	named := len(c.args) > 1 || c.has("H")
	if c.has("r") {
		roots := c.args
		if c.args = nil; len(roots) == 0 {
			roots = []string{"."}
		}
		for _, root := range roots {
			c.walk(root, func(name string, info vfs.Info) {
				if named = named || info.Mode.IsDir(); info.Mode.IsRegular() {
					c.args = append(c.args, name)
				}
			})
		}
	}
	if c.has("s") {
		c.Files[2].Release()
		c.Files[2] = nil
	}
	found := false
	if !c.has("r") || len(c.args) > 0 {
		c.inputs(func(name string, r io.Reader) { found = c.search(matcher, name, r, named && !c.has("h")) || found })
	}
	if !found && c.status == 0 {
		c.status = 1
	}
}

func (c *call) search(matcher *regexp.Regexp, name string, r io.Reader, named bool) bool {
	show := func(row int, mark, text string) {
		if c.has("n") {
			text = fmt.Sprint(row, mark, text)
		}
		if named {
			text = name + mark + text
		}
		c.println(text)
	}
	before, after := c.number(c.value("B", c.value("C", "0"))), c.number(c.value("A", c.value("C", "0")))
	most := c.number(c.value("m", "-1"))
	var held []string
	row, count, shown, owed := 0, 0, 0, 0
	for line := range c.lines(r) {
		line = strings.TrimSuffix(line, "\n")
		if row++; matcher.MatchString(line) == c.has("v") {
			if owed > 0 {
				show(row, "-", line)
				owed, shown = owed-1, row
			} else if before > 0 {
				c.Allocate(16 + len(line))
				if held = append(held, line); len(held) > before {
					c.Allocate(-16 - len(held[0]))
					held = held[1:]
				}
			}
			continue
		}
		switch count++; {
		case c.has("q"):
			c.Exit(0)
		case c.has("l"):
			c.println(name)
			return true
		case c.has("c"):
		case c.has("o"):
			for _, match := range matcher.FindAllString(line, -1) {
				if match != "" {
					show(row, ":", match)
				}
			}
		default:
			if before+after > 0 && shown > 0 && row-len(held) > shown+1 {
				c.println("--")
			}
			for i, text := range held {
				show(row-len(held)+i, "-", text)
				c.Allocate(-16 - len(text))
			}
			show(row, ":", line)
			held, shown, owed = nil, row, after
		}
		if count == most {
			break
		}
	}
	if c.has("c") && named {
		c.printf("%s:%d\n", name, count)
	} else if c.has("c") {
		c.printf("%d\n", count)
	}
	return count > 0
}
