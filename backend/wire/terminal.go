package wire

// Dock is what the editor and the terminal's tabs follow. It is sent again at
// every change.
type Dock struct {
	Terminals []Terminal `json:"terminals"`
	// Edits names the files, in the home, that a command waits to have edited.
	Edits []string `json:"edits"`
	// Stamp changes whenever the watched file does.
	Stamp string `json:"stamp"`
}

// Terminal is one running shell.
type Terminal struct {
	ID string `json:"id"`
	// Number names its tab, and is free again once the shell has ended.
	Number int `json:"number"`
}

// NewTerminal asks for a shell.
type NewTerminal struct {
	Size Resize `json:"size"`
	// First is content with a shell that runs already, so that two pages which both
	// found none share one.
	First bool `json:"first,omitempty"`
	// ID is the answer.
	ID string `json:"id,omitempty"`
}

// TerminalNote is a text frame from a shell. It holds for the bytes that follow it.
type TerminalNote struct {
	// Offset is how many bytes the shell had written before them.
	Offset int64 `json:"offset"`
	// Size is the screen that they were written for.
	Size Resize `json:"size"`
	// Answer tells whether this page is the one to answer the queries in them.
	Answer bool `json:"answer,omitempty"`
	// Skipped is true if the output before them is no longer kept. Modes then has
	// the escape sequences that it left in force.
	Skipped bool   `json:"skipped,omitempty"`
	Modes   string `json:"modes,omitempty"`
}

// Drawn is the text frame with which a page makes room for more output.
type Drawn struct {
	// Drawn counts the bytes since the last such frame.
	Drawn int `json:"drawn"`
}
