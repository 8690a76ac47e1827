package applet

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"controlplane.example/playground/backend/runtime/sim/shell"
)

func cut(c *call) {
	list := c.value("f", c.value("c", ""))
	if list == "" {
		c.fatal("expected a list of bytes, characters, or fields")
	}
	var ranges [][2]int
	for item := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		ranges = append(ranges, [2]int{c.number(cmp.Or(from, "1")), c.number(cmp.Or(to, strconv.Itoa(math.MaxInt)))})
	}
	delimiter := c.value("d", "\t")
	if c.has("c") {
		delimiter = ""
	}
	c.eachLine(func(line string) {
		if !strings.Contains(line, delimiter) {
			if !c.has("s") {
				c.println(line)
			}
			return
		}
		var chosen []string
		for i, field := range strings.Split(line, delimiter) {
			if slices.ContainsFunc(ranges, func(r [2]int) bool { return r[0] <= i+1 && i+1 <= r[1] }) {
				chosen = append(chosen, field)
			}
		}
		c.println(strings.Join(chosen, delimiter))
	})
}

var characterClasses = strings.NewReplacer("[:lower:]", "a-z", "[:upper:]", "A-Z", "[:digit:]", "0-9",
	"[:alpha:]", "A-Za-z", "[:alnum:]", "0-9A-Za-z", "[:space:]", "\t-\r ", "[:blank:]", "\t ", "[:punct:]", "!-/:-@[-`{-~")

func characters(set string) (all []byte) {
	set = shell.Unescape(characterClasses.Replace(set))
	for i := 0; i < len(set) && len(all) < 4096; i++ {
		from, to := int(set[i]), int(set[i])
		if i+2 < len(set) && set[i+1] == '-' {
			to, i = int(set[i+2]), i+2
		}
		for b := from; b <= to; b++ {
			all = append(all, byte(b))
		}
	}
	return all
}

func tr(c *call) {
	c.need(1, "[-cds] STRING1 [STRING2]")
	from, last := characters(c.args[0]), characters(c.args[len(c.args)-1])
	var table [256]byte
	var deleted, squeezed [256]bool
	for b := range table {
		table[b] = byte(b)
		i := slices.Index(from, byte(b))
		chosen := (i >= 0) != c.has("c")
		deleted[b], squeezed[b] = chosen && c.has("d"), c.has("s") && slices.Contains(last, byte(b))
		if chosen && len(c.args) > 1 && len(last) > 0 {
			table[b] = last[min(uint(i), uint(len(last)-1))]
		}
	}
	for buffer, previous := make([]byte, 4096), -1; ; {
		n, err := c.Stdin().Read(buffer)
		c.Work(2 * n)
		out := buffer[:0]
		for _, b := range buffer[:n] {
			if !deleted[b] && (!squeezed[table[b]] || int(table[b]) != previous) {
				out, previous = append(out, table[b]), int(table[b])
			}
		}
		if _, _ = c.Write(out); err != nil {
			return
		}
	}
}

var (
	awkProgram = regexp.MustCompile(`^\s*(?:/(.*)/|NR\s*(==|>)\s*(\d+))?\s*(?:\{\s*print\b((?:[\s,]|\$?NF|NR|\$\d+|"[^"]*")*);?\s*\})?\s*$`)
	awkItem    = regexp.MustCompile(`,|\$?NF|NR|\$\d+|"[^"]*"`)
)

// awk runs the one-liners that pick lines and print fields.
func awk(c *call) {
	c.need(1, "[-F SEP] PROGRAM [FILE]...")
	program := awkProgram.FindStringSubmatch(c.args[0])
	if program == nil {
		c.unsupported("more than /pattern/, NR==n or NR>n, and {print} of fields and strings")
	}
	pattern, items, row := c.compile(program[1], true, false), awkItem.FindAllString(program[4], -1), 0
	if c.args = c.args[1:]; items == nil {
		items = []string{"$0"}
	}
	split := strings.Fields
	if separator := shell.Unescape(c.value("F", " ")); len(separator) > 1 {
		expression := c.compile(separator, true, false)
		split = func(line string) []string { return expression.Split(line, -1) }
	} else if separator != " " {
		split = func(line string) []string { return strings.Split(line, separator) }
	}
	c.eachLine(func(line string) {
		row++
		if !pattern.MatchString(line) || program[2] == "==" && row != c.number(program[3]) || program[2] == ">" && row <= c.number(program[3]) {
			return
		}
		fields := slices.Insert(split(line), 0, line)
		named := map[string]string{",": " ", "NR": strconv.Itoa(row), "NF": strconv.Itoa(len(fields) - 1), "$NF": fields[len(fields)-1]}
		for _, item := range items {
			if text, ok := named[item]; ok {
				c.printf("%s", text)
			} else if item[0] == '"' {
				c.printf("%s", shell.Unescape(item[1:len(item)-1]))
			} else if i := c.number(item[1:]); i < len(fields) {
				c.printf("%s", fields[i])
			}
		}
		c.println("")
	})
}

var (
	xargsQuote = regexp.MustCompile(`'([^']*)'|"([^"]*)"|\\(.)`)
	xargsWord  = regexp.MustCompile(`(?:` + xargsQuote.String() + `|\S)+`)
)

func xargs(c *call) {
	if len(c.args) == 0 {
		c.args = []string{"echo"}
	}
	run := func(args []string) {
		if c.Await(c.spawn(args)) != 0 {
			c.status = 123
		}
	}
	var words []string
	for line := range c.lines(c.Stdin()) {
		c.Allocate(8 * len(line))
		if line = strings.TrimSpace(line); line != "" && c.has("I") {
			words = append(words, line)
			continue
		}
		for _, word := range xargsWord.FindAllString(line, -1) {
			words = append(words, xargsQuote.ReplaceAllString(word, "$1$2$3"))
		}
	}
	if len(words) == 0 && !c.has("r") && !c.has("I") {
		run(c.args)
	}
	size := max(1, c.number(c.value("n", "5000")))
	if c.has("I") {
		size = 1
	}
	for batch := range slices.Chunk(words, size) {
		args := slices.Clone(c.args)
		if !c.has("I") {
			run(append(args, batch...))
			continue
		}
		for i := range args {
			if strings.Count(args[i], c.value("I", ""))*len(batch[0]) > maxLine/len(args) {
				c.fatal("argument line too long")
			}
			args[i] = strings.ReplaceAll(args[i], c.value("I", ""), batch[0])
		}
		run(args)
	}
}
