package shell

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"controlplane.example/playground/backend/runtime/sim/proc"
)

func echo(p *proc.Process, args []string) int {
	var flags string
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && strings.Trim(args[0][1:], "neE") == "" {
		flags, args = flags+args[0], args[1:]
	}
	text := strings.Join(args, " ")
	if !strings.Contains(flags, "n") {
		text += "\n"
	}
	if strings.Contains(flags, "e") {
		// A doubled backslash is masked, so that it starts no \c.
		if i := strings.Index(strings.ReplaceAll(text, `\\`, "  "), `\c`); i >= 0 {
			text = text[:i]
		}
		text = Unescape(text)
	}
	return write(p, text)
}

var escape = regexp.MustCompile(`\\(?:[abefnrtv\\]|0[0-7]{0,3}|[0-7]{1,3}|x[[:xdigit:]]{1,2})`)

// Unescape replaces sequences such as \n and \033, as printf does.
func Unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(sequence string) string {
		if i := strings.IndexByte(`abefnrtv\`, sequence[1]); i >= 0 {
			return "\a\b\x1b\f\n\r\t\v\\"[i : i+1]
		}
		n, _ := strconv.ParseUint("0"+sequence[1:], 0, 16)
		return string([]byte{byte(n)})
	})
}

var (
	directive = regexp.MustCompile(`%([-+ #0]*(?:\*|\d*)(?:\.(?:\*|\d*))?)l*(.?)`)
	tooWide   = regexp.MustCompile(`[1-9]\d{4}`)
)

func printf(p *proc.Process, args []string) (status int) {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		p.Errorf("usage: printf FORMAT [ARGUMENT...]\n")
		return 2
	}
	format, args := args[0], args[1:]
	for {
		p.Step()
		before, done := len(args), 0
		var out strings.Builder
		for _, at := range directive.FindAllStringSubmatchIndex(format, -1) {
			out.WriteString(Unescape(format[done:at[0]]))
			done = at[1]
			flags, verb, arg := format[at[2]:at[3]], format[at[4]:at[5]], ""
			for strings.Contains(flags, "*") {
				width := 0
				if len(args) > 0 {
					width, _ = strconv.Atoi(args[0])
					args = args[1:]
				}
				flags = strings.Replace(flags, "*", strconv.Itoa(width), 1)
			}
			if tooWide.MatchString(flags) {
				p.Errorf("printf: the simulated printf does not support a width of over 9999. %s\n", proc.Elsewhere)
				return 1
			}
			if verb != "%" && len(args) > 0 {
				arg, args = args[0], args[1:]
			}
			text, err := convert("%"+flags, verb, arg)
			if err != nil {
				p.Errorf("printf: %v\n", err)
				status = 1
			}
			if out.WriteString(text); out.Len() > 64<<10 {
				status |= write(p, out.String())
				out.Reset()
			}
		}
		status |= write(p, out.String()+Unescape(format[done:]))
		if len(args) == 0 || len(args) == before {
			return status
		}
	}
}

func convert(flags, verb, arg string) (string, error) {
	var value any
	var err error
	switch verb {
	case "%":
		return "%", nil
	case "s":
		value = arg
	case "b":
		verb, value = "s", Unescape(arg)
	case "c":
		verb, value = "s", arg[:min(1, len(arg))]
	case "i", "u":
		verb = "d"
		fallthrough
	case "d", "o", "x", "X":
		if len(arg) > 1 && (arg[0] == '\'' || arg[0] == '"') {
			value = arg[1]
		} else {
			value, err = strconv.ParseInt(strings.TrimSpace(arg), 0, 64)
		}
	case "e", "E", "f", "g", "G":
		value, err = strconv.ParseFloat(strings.TrimSpace(arg), 64)
	default:
		return "", fmt.Errorf("%s%s: invalid format", flags, verb)
	}
	if err != nil && arg != "" {
		return fmt.Sprintf(flags+verb, value), fmt.Errorf("invalid number '%s'", arg)
	}
	return fmt.Sprintf(flags+verb, value), nil
}
