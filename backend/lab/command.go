package lab

import (
	"slices"
	"strings"
)

// Command is a block of shell commands, as the lesson prints it.
type Command struct {
	Text string
	// At is where it stands, as FILE:LINE.
	At                        string
	Retry, Fails, Watch, Undo bool
	// Output holds the lines that it is said to print.
	Output []string
}

// Missing returns the first of those lines that is not in output, if any.
func (c Command) Missing(output string) string {
	printed := strings.Split(output, "\n")
	for _, line := range c.Output {
		if !slices.ContainsFunc(printed, func(candidate string) bool { return holds(candidate, line) }) {
			return line
		}
	}
	return ""
}

// holds reports whether a line has the pieces between a pattern's ellipses, in order.
func holds(line, pattern string) bool {
	line = squeeze(line)
	for piece := range strings.SplitSeq(pattern, "…") {
		var found bool
		if _, line, found = strings.Cut(line, squeeze(piece)); !found {
			return false
		}
	}
	return true
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }
