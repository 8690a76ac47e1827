package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"sort"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/util/yaml"

	"controlplane.example/playground/backend/wire"
)

// document is one YAML document or one JSON value.
type document struct {
	// line is where text starts in the manifest.
	line int
	text []byte
	json []byte
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// parse splits a manifest as kubectl does, and leaves out empty documents. Like
// kubectl it stops at the first syntax error, and returns what came before.
func parse(manifest []byte) ([]document, *wire.Problem) {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), manifest)
	// Every line ends in LF, the last too, as kubectl's reader has it.
	text = []byte(strings.TrimSuffix(lineEnds.Replace(string(text)), "\n") + "\n")
	var documents []document
	line, start, startLine, end := 1, 0, 1, 0
	for row := range bytes.Lines(append(text, "---"...)) {
		if rest, ok := bytes.CutPrefix(row, []byte("---")); ok {
			if rest = bytes.TrimSpace(rest); len(rest) > 0 && rest[0] != '#' {
				return documents, &wire.Problem{Line: line, Message: "Only a comment may follow the document separator ---."}
			}
			found, problem := parseDocument(text[start:end], startLine)
			if documents = append(documents, found...); problem != nil {
				return documents, problem
			}
			start, startLine = end+len(row), line+1
		}
		line, end = line+1, end+len(row)
	}
	return documents, nil
}

func parseDocument(text []byte, line int) ([]document, *wire.Problem) {
	var notJSON *wire.Problem
	if yaml.IsJSONBuffer(text) {
		var values []document
		if values, notJSON = parseJSON(text, line); notJSON == nil || len(values) > 0 {
			return values, notJSON
		}
		// It may be YAML in flow style.
	}
	converted, cause := parseYAML(text)
	switch {
	case cause != "":
		faulty := faultyLine(text, cause)
		message := "This is not valid YAML: " + cause + "." + indentHint(bytes.Split(text, []byte("\n"))[faulty])
		return nil, cmp.Or(notJSON, &wire.Problem{Line: line + faulty, Message: message})
	case len(converted) == 0 || string(converted) == "null":
		return nil, nil
	}
	return []document{{line: line, text: text, json: converted}}, nil
}

var (
	tabIndent     = regexp.MustCompile(`(?m)^ *\t`)
	noBreakIndent = regexp.MustCompile(`(?m)^ *\x{a0}|:\x{a0}`)
)

// indentHint names what a text picks up when it is copied, and is easy to overlook.
func indentHint(text []byte) string {
	switch {
	case noBreakIndent.Match(text):
		return " The text has no-break spaces, as when it is copied from a web page: replace them with plain ones."
	case bytes.HasPrefix(text, []byte("```")):
		return " Remove the lines of backticks, which belong to the page that it was copied from."
	case tabIndent.Match(text):
		return " YAML is indented with spaces, not tabs."
	}
	return ""
}

var yamlPreamble = regexp.MustCompile(`^(error converting YAML to JSON: )?(yaml: )?(line \d+: )?`)

func parseYAML(text []byte) (converted json.RawMessage, cause string) {
	if err := yaml.Unmarshal(text, &converted); err != nil {
		cause = yamlPreamble.ReplaceAllString(err.Error(), "")
	}
	return converted, cause
}

// faultyLine returns, counted from 0, the first line at which the text could end
// and already fail for this cause. The library's own number is where it noticed,
// which can be a line early or many lines late.
func faultyLine(text []byte, cause string) int {
	var ends []int
	end := 0
	for line := range bytes.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	return sort.Search(len(ends)-1, func(i int) bool {
		_, got := parseYAML(text[:ends[i]])
		return got == cause
	})
}

func parseJSON(text []byte, line int) ([]document, *wire.Problem) {
	var values []document
	decoder := json.NewDecoder(bytes.NewReader(text))
	for start := int64(0); ; start = decoder.InputOffset() {
		var value json.RawMessage
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return values, nil
		}
		if err != nil {
			// The decoder's offsets restart oddly, so the rest is checked alone.
			rest := bytes.TrimRight(text[start:], " \t\r\n")
			var syntax *json.SyntaxError
			if errors.As(json.Unmarshal(rest, &value), &syntax) {
				rest = rest[:max(0, syntax.Offset-1)]
			}
			return values, &wire.Problem{Line: line + bytes.Count(rest, []byte("\n")), Message: "This is not valid JSON: " + err.Error() + "."}
		}
		own := text[start:decoder.InputOffset()]
		values = append(values, document{line: line, text: own, json: value})
		line += bytes.Count(own, []byte("\n"))
	}
}

func leadingLines(text []byte) int {
	return bytes.Count(text[:len(text)-len(bytes.TrimLeft(text, " \t\r\n"))], []byte("\n"))
}
