package lab

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"controlplane.example/playground/backend/judge"
)

const (
	maxFile, maxFolder = 256 << 10, 2 << 20
	maxFiles           = 200
	// maxProblems is how many are told of one lab.
	maxProblems = 20
)

// names are what links can lead to.
type names struct{ labs, terms map[string]bool }

// reader reads one lab or term, and collects what is wrong with it.
type reader struct {
	Shelf
	known    *names
	problems []string
	// expressions wait until all of a lesson's names are known.
	expressions []expression
}

// spot is a line of a file on the shelf.
type spot struct {
	file string
	line int
}

// within returns the spot of a line, counted from 1, in a text that starts after this one.
func (s spot) within(line int) spot { return spot{s.file, s.line + line} }

func (r *reader) at(s spot) string {
	return fmt.Sprintf("%s:%d", path.Join(r.Name, s.file), max(s.line, 1))
}

func (r *reader) fault(s spot, format string, args ...any) {
	if problem := r.at(s) + ": " + fmt.Sprintf(format, args...); len(r.problems) < maxProblems && !slices.Contains(r.problems, problem) {
		r.problems = append(r.problems, problem)
	}
}

// read returns a file. Text loses its byte-order mark and the CR of its line ends.
func (r *reader) read(file string) ([]byte, bool) {
	info, err := fs.Stat(r.FS, file)
	var data []byte
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a plain file")
	case info.Size() > maxFile:
		err = fmt.Errorf("it is larger than the limit of %d KiB", maxFile>>10)
	default:
		data, err = fs.ReadFile(r.FS, file)
	}
	if inner := new(fs.PathError); errors.As(err, &inner) {
		err = inner.Err
	}
	if err != nil {
		r.fault(spot{file, 1}, "cannot read it: %v", err)
	}
	if utf8.Valid(data) {
		data = bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\uFEFF")), []byte("\r\n"), []byte("\n"))
	}
	return data, err == nil
}

func (r *reader) readText(file string) ([]byte, bool) {
	data, ok := r.read(file)
	if ok && !utf8.Valid(data) {
		r.fault(spot{file, 1}, "it is not UTF-8 text")
		return nil, false
	}
	return data, ok
}

// field is a YAML value that knows its line, which is zero if it is absent.
type field[T any] struct {
	value T
	line  int
}

func (f *field[T]) UnmarshalYAML(node *yaml.Node) error {
	f.line = node.Line
	return node.Decode(&f.value)
}

var (
	yamlLine    = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	yamlUnknown = regexp.MustCompile(`^field (.*) not found in type .*`)
	yamlGoType  = regexp.MustCompile(`into (\[\])?(lab\.|map\[|struct ).*`)
)

// decode reads YAML that starts after a spot. A key that is not known is an error.
func (r *reader) decode(text []byte, start spot, into any) bool {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(into)
	for err == nil {
		err = decoder.Decode(into)
	}
	if errors.Is(err, io.EOF) {
		return true
	}
	messages := []string{err.Error()}
	if several := new(yaml.TypeError); errors.As(err, &several) {
		messages = several.Errors
	}
	for _, message := range messages {
		parts := yamlLine.FindStringSubmatch(message)
		line, _ := strconv.Atoi(parts[1])
		cause := yamlGoType.ReplaceAllString(yamlUnknown.ReplaceAllString(parts[2], `the key "$1" is not known here`), "into what belongs here")
		r.fault(start.within(max(line, 1)), "%s", cause)
	}
	return false
}

type expression struct {
	spot
	text      string
	condition bool
}

// expression notes one to verify, and returns it.
func (r *reader) expression(start spot, f field[string], condition bool) string {
	if f.line != 0 {
		r.expressions = append(r.expressions, expression{start.within(f.line), f.value, condition})
	}
	return f.value
}

// sentence is expression for a text with holes.
func (r *reader) sentence(start spot, f field[string]) string {
	for _, text := range judge.Holes(f.value) {
		r.expression(start, field[string]{text, f.line}, false)
	}
	return strings.TrimSpace(f.value)
}

// definitions reads names for expressions.
func (r *reader) definitions(start spot, fields map[string]field[string]) map[string]string {
	defined := map[string]string{}
	for name, f := range fields {
		if !validName.MatchString(name) || judge.IsReserved(name) {
			r.fault(start.within(f.line), "%q cannot name an expression: it is taken, or is not letters and digits", name)
		} else {
			defined[name] = r.expression(start, f, false)
		}
	}
	return defined
}

// verify compiles the expressions so far, in a language with some more names.
func (r *reader) verify(names []string) {
	if r.Proven || len(r.expressions) == 0 {
		return
	}
	language, err := judge.NewLanguage(names)
	for _, e := range r.expressions {
		if err != nil {
			r.fault(e.spot, "%v", err)
		} else if err := language.Verify(e.text, e.condition); err != nil {
			r.fault(e.spot, "in the expression %.60q: %v", squeeze(e.text), err)
		}
	}
}
