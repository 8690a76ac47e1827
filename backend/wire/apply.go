package wire

// Applied is the answer to an Apply, in the order of the text.
type Applied struct {
	Results []Result `json:"results"`
}

// Result is what became of one object, or of a document that held none.
type Result struct {
	// Line is where it starts in the text, counted from 1.
	Line int `json:"line"`
	// Output is what kubectl printed, such as "deployment.apps/web created".
	Output   string   `json:"output,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Problems is empty when the object was applied.
	Problems []Problem `json:"problems,omitempty"`
	// Differences is set by a dry run: how the stored object would differ from the
	// one that exists, or else from the text.
	Differences []FieldChange `json:"differences,omitempty"`
}

// Origin is where the value of a FieldChange comes from.
type Origin string

// The origins of a value.
const (
	OriginText    Origin = "text"
	OriginDefault Origin = "default"
	// OriginServer is all else: admission, and what the server allocates or derives.
	OriginServer Origin = "server"
)

// FieldChange is one field that would be added, changed or removed.
type FieldChange struct {
	// Line is that of the field, or of its nearest parent in the text.
	Line  int    `json:"line"`
	Field string `json:"field"`
	// Before and After are JSON, and empty where the field is absent.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	Origin Origin `json:"origin"`
}

// Checked is what is wrong with a text, as far as its schemas tell.
type Checked struct {
	Problems []Problem `json:"problems"`
	// Partial is true if a schema could not be had, so that only syntax was checked.
	Partial bool `json:"partial,omitempty"`
}

// Cursor is a text, cut at the place to complete.
type Cursor struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// Completions is what may stand at a Cursor.
type Completions struct {
	// Typed is the end of Before that a Suggestion replaces.
	Typed       string       `json:"typed"`
	Suggestions []Suggestion `json:"suggestions"`
}

// Suggestion is a field or a value.
type Suggestion struct {
	Label  string `json:"label"`
	Insert string `json:"insert"`
	// Above is a line to put in above the cursor's.
	Above    string `json:"above,omitempty"`
	Type     string `json:"type,omitempty"`
	Doc      string `json:"doc,omitempty"`
	Required bool   `json:"required,omitempty"`
	// More is true if there is something to suggest right after Insert.
	More bool `json:"more,omitempty"`
}

// Problem is one reason why an object was not applied.
type Problem struct {
	// Line is the line at fault, counted from 1.
	Line    int    `json:"line"`
	Message string `json:"message"`
	// Warning is true if the server might take the object all the same.
	Warning bool `json:"warning,omitempty"`
}

// Failure is the body of every answer that is not a success.
type Failure struct {
	Error string `json:"error"`
}
