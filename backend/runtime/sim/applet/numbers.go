package applet

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

func seq(c *call) {
	c.need(1, "[-s SEP] [FIRST [INC]] LAST")
	first, step, last := 1, 1, c.number(c.args[len(c.args)-1])
	if len(c.args) > 1 {
		first = c.number(c.args[0])
	}
	if len(c.args) > 2 {
		step = c.number(c.args[1])
	}
	var out []byte
	for n := first; step >= 0 && n <= last || step < 0 && n >= last; n += step {
		if len(out) > 4096 {
			_, _ = c.Write(out)
			c.Work(8 * len(out))
			out = append(out[:0], c.value("s", "\n")...)
		} else if len(out) > 0 {
			out = append(out, c.value("s", "\n")...)
		}
		out = strconv.AppendInt(out, int64(n), 10)
	}
	if len(out) > 0 {
		c.println(string(out))
	}
}

// operators of expr, from the loosest to the tightest.
var operators = [][]string{{"|"}, {"&"}, {"=", "==", "!=", "<", "<=", ">", ">="}, {"+", "-"}, {"*", "/", "%"}}

func expr(c *call) {
	c.failure = 2
	if len(c.args) > 1000 {
		c.unsupported("over 1000 arguments")
	}
	value := c.evaluate(0)
	if len(c.args) > 0 {
		c.fatal("syntax error")
	}
	if c.println(value); isNull(value) {
		c.status = 1
	}
}

func isNull(value string) bool { return value == "" || value == "0" }

func (c *call) next() (word string) {
	if len(c.args) == 0 {
		c.fatal("syntax error")
	}
	word, c.args = c.args[0], c.args[1:]
	return word
}

func (c *call) evaluate(level int) string {
	if level == len(operators) {
		word := c.next()
		switch word {
		case "length":
			return strconv.Itoa(len(c.next()))
		case "(":
			if word = c.evaluate(0); c.next() != ")" {
				c.fatal("syntax error")
			}
		}
		return word
	}
	value := c.evaluate(level + 1)
	for len(c.args) > 0 && slices.Contains(operators[level], c.args[0]) {
		operator := c.next()
		value = c.operate(value, operator, c.evaluate(level+1))
	}
	return value
}

func (c *call) operate(a, operator, b string) string {
	x, errX := strconv.Atoi(a)
	y, errY := strconv.Atoi(b)
	numbers := errX == nil && errY == nil
	switch {
	case operator == "|" && isNull(a):
		return b
	case operator == "&" && (isNull(a) || isNull(b)):
		return "0"
	case operator == "|" || operator == "&":
		return a
	case slices.Contains(operators[2], operator):
		order := strings.Compare(a, b)
		if numbers {
			order = cmp.Compare(x, y)
		}
		if strings.Contains(strings.Replace(operator, "!=", "<>", 1), "<=>"[order+1:order+2]) {
			return "1"
		}
		return "0"
	case !numbers:
		c.fatal("non-numeric argument")
	case y == 0 && (operator == "/" || operator == "%"):
		c.fatal("division by zero")
	}
	return strconv.Itoa(map[string]int{"+": x + y, "-": x - y, "*": x * y, "/": x / cmp.Or(y, 1), "%": x % cmp.Or(y, 1)}[operator])
}
