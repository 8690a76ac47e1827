package wire

import "time"

// Site is a sandbox as the place of a lab.
type Site struct {
	// Run names the attempt that this cluster was set up for, if any.
	Run string `json:"run,omitempty"`
	// Step is the index of the step that has begun, or -1 while one is being set up.
	Step int `json:"step"`
	// Touched is true if the cluster holds work of the learner's.
	Touched bool `json:"touched,omitempty"`
	// Fresh is true if nothing at all has been done to it.
	Fresh    bool     `json:"fresh,omitempty"`
	Topology Topology `json:"topology"`
	// Places are what a diagnosis can name.
	Places []string `json:"places,omitempty"`
}

// SiteFile is a file of a lab.
type SiteFile struct {
	Path string `json:"path"`
	Data []byte `json:"data"`
}

// SiteOpening gives a cluster to an attempt, and the learner the lab's files.
type SiteOpening struct {
	Run   string     `json:"run"`
	Lab   string     `json:"lab"`
	Files []SiteFile `json:"files,omitempty"`
	// Kept, in the answer, is where the learner's earlier files went.
	Kept string `json:"kept,omitempty"`
}

// SiteStep begins a step, or with the same index begins it again.
type SiteStep struct {
	Step     int               `json:"step"`
	Let      map[string]string `json:"let,omitempty"`
	Remember map[string]string `json:"remember,omitempty"`
}

// Script is text for bash.
type Script struct {
	Text string `json:"text"`
	// Aside runs it in a shell of its own, and not in the one that scripts share.
	Aside bool `json:"aside,omitempty"`
	// Setup runs it aside, as the supervisor, among Files, and ends it at the first failure.
	Setup bool       `json:"setup,omitempty"`
	Files []SiteFile `json:"files,omitempty"`
}

// ScriptOutput is a piece of a script's output. The last has Ended.
type ScriptOutput struct {
	Text  []byte `json:"text,omitempty"`
	Ended bool   `json:"ended,omitempty"`
	// Code is that of the last command that failed.
	Code int `json:"code,omitempty"`
}

// Check is a goal of a step.
type Check struct {
	Says string        `json:"says"`
	That string        `json:"that"`
	Sees string        `json:"sees,omitempty"`
	For  time.Duration `json:"for,omitempty"`
	Ever bool          `json:"ever,omitempty"`
}

// Inquiry asks for checks to be followed, or for the values of expressions.
type Inquiry struct {
	Let         map[string]string `json:"let,omitempty"`
	Checks      []Check           `json:"checks,omitempty"`
	Expressions []string          `json:"expressions,omitempty"`
}

// Ruling is all of a step's checks at one moment.
type Ruling struct {
	Verdicts []Verdict `json:"verdicts,omitempty"`
	// Refuted is true if a check is false, and not merely unknown or waiting out its time.
	Refuted bool `json:"refuted,omitempty"`
	Passed  bool `json:"passed,omitempty"`
}

// Finding is the value of an expression as text, or why it has none.
type Finding struct {
	Text  string `json:"text"`
	Error string `json:"error,omitempty"`
}
