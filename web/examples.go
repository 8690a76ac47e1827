package web

import (
	"embed"
	"strings"
)

//go:embed examples/*.yaml
var exampleFiles embed.FS

// Example is a manifest that the editor offers.
type Example struct {
	// Title is the comment on the first line of Text.
	Title string
	Text  string
}

// Examples returns the editor's examples. A first visit opens with the first.
func Examples() []Example {
	// Reading an embedded directory and its own entries cannot fail.
	entries, _ := exampleFiles.ReadDir("examples")
	examples := make([]Example, 0, len(entries))
	for _, entry := range entries {
		body, _ := exampleFiles.ReadFile("examples/" + entry.Name())
		first, _, _ := strings.Cut(string(body), "\n")
		examples = append(examples, Example{Title: strings.TrimSpace(strings.TrimPrefix(first, "#")), Text: string(body)})
	}
	return examples
}
