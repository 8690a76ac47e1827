package applet

import (
	"bytes"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// edit is one command of sed: s, d, p or q, for a line or a range of lines.
type edit struct {
	from, to address
	// lastRow is the row that to names, if it is a number.
	lastRow     int
	inRange     bool
	verb        byte
	pattern     *regexp.Regexp
	with, flags string
	// occurrence is the first match that s replaces, if it names one.
	occurrence int
}

type address func(line string, row int, last bool) bool

func sed(c *call) {
	script := strings.Join(c.flags["e"], "\n")
	if !c.has("e") {
		c.need(1, "[-inE] { CMD | -e CMD... } [FILE]...")
		script, c.args = c.args[0], c.args[1:]
	}
	edits := c.parseEdits(script)
	c.inputs(func(name string, r io.Reader) {
		if !c.has("i") {
			c.editLines(edits, r, func(text string) { c.printf("%s", text) })
			return
		}
		var out bytes.Buffer
		c.editLines(edits, r, func(text string) {
			c.Allocate(len(text))
			out.WriteString(text)
		})
		c.ok(c.FS.WriteFile(name, out.Bytes(), 0o644), "can't write '%s'", name)
	})
}

func (c *call) editLines(edits []*edit, r io.Reader, emit func(string)) {
	row := 0
	// apply reports whether to go on.
	apply := func(line string, last bool) bool {
		row++
		text := strings.TrimSuffix(line, "\n")
		end, quit := line[len(text):], false
		for _, e := range edits {
			if c.Work(len(text)); quit || !e.selects(text, row, last) {
				continue
			}
			printing := e.verb == 'p'
			switch e.verb {
			case 'd':
				return true
			case 'q':
				quit = true
			case 's':
				printing = strings.Contains(e.flags, "p") && e.pattern.MatchString(text)
				text = c.substitute(e, text)
			}
			if printing {
				emit(text + "\n")
			}
		}
		if !c.has("n") {
			emit(text + end)
		}
		return !quit
	}
	// Only a script that asks for the last line has to wait for the next one.
	held := ""
	for line := range c.lines(r) {
		if c.has("$") {
			line, held = held, line
		}
		if line != "" && !apply(line, false) {
			return
		}
	}
	if held != "" {
		apply(held, true)
	}
}

func (e *edit) selects(line string, row int, last bool) bool {
	if e.inRange {
		e.inRange = !e.to(line, row, last)
		return true
	}
	selected := e.from == nil || e.from(line, row, last)
	e.inRange = selected && e.to != nil && (e.lastRow == 0 || row < e.lastRow)
	return selected
}

var replacementPiece = regexp.MustCompile(`(?s)\\.|&|[^\\&]+`)

func (c *call) substitute(e *edit, line string) string {
	first, done := max(1, e.occurrence), 0
	most := first
	if strings.Contains(e.flags, "g") {
		most = -1
	}
	var out strings.Builder
	matches := e.pattern.FindAllStringSubmatchIndex(line, most)
	for _, at := range matches[min(first-1, len(matches)):] {
		out.WriteString(line[done:at[0]])
		done = at[1]
		for _, piece := range replacementPiece.FindAllString(e.with, -1) {
			switch {
			case piece == "&":
				piece = line[at[0]:at[1]]
			case piece == `\n`:
				piece = "\n"
			case piece == `\t`:
				piece = "\t"
			case piece[0] == '\\' && piece[1] >= '0' && piece[1] <= '9':
				group := 2 * int(piece[1]-'0')
				if piece = ""; group < len(at) && at[group] >= 0 {
					piece = line[at[group]:at[group+1]]
				}
			case piece[0] == '\\':
				piece = piece[1:]
			}
			if out.WriteString(piece); out.Len() > maxLine {
				c.unsupported("a line of over 4 MiB")
			}
		}
		c.Work(256 + len(e.with))
	}
	return out.String() + line[done:]
}

func (c *call) parseEdits(script string) (edits []*edit) {
	// until consumes the script up to a delimiter that is not escaped.
	until := func(delimiter byte) (text string) {
		for i := 0; i < len(script); i++ {
			switch script[i] {
			case '\\':
				i++
			case delimiter:
				text, script = script[:i], script[i+1:]
				return text
			}
		}
		c.fatal("unmatched '%c'", delimiter)
		return ""
	}
	span := func(set string) (text string) {
		rest := strings.TrimLeft(script, set)
		text, script = script[:len(script)-len(rest)], rest
		return text
	}
	parseAddress := func() address {
		if digits := span("0123456789"); digits != "" {
			n := c.number(digits)
			return func(_ string, row int, _ bool) bool { return row == n }
		} else if span("$") != "" {
			c.flags["$"] = []string{}
			return func(_ string, _ int, last bool) bool { return last }
		} else if span("/") != "" {
			pattern := c.compile(until('/'), c.has("E"), false)
			return func(line string, _ int, _ bool) bool { return pattern.MatchString(line) }
		}
		return nil
	}
	for span(" \n;"); script != ""; span(" \n;") {
		e := &edit{from: parseAddress()}
		if span(",") != "" {
			rest := script
			e.to = parseAddress()
			e.lastRow, _ = strconv.Atoi(rest[:len(rest)-len(script)])
		}
		if span(" "); script == "" {
			c.fatal("missing command")
		}
		switch e.verb, script = script[0], script[1:]; {
		case e.verb == 's' && script != "":
			delimiter := script[0]
			script = script[1:]
			pattern := until(delimiter)
			e.with = until(delimiter)
			e.flags = span("gpiI0123456789")
			e.occurrence = c.number("0" + strings.Trim(e.flags, "gpiI"))
			e.pattern = c.compile(pattern, c.has("E"), strings.ContainsAny(e.flags, "iI"))
		case !strings.ContainsRune("dpq", rune(e.verb)):
			c.unsupported("commands other than s, d, p and q")
		}
		c.Allocate(4096)
		edits = append(edits, e)
	}
	return edits
}
