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
}

// Problem is one reason why an object was not applied.
type Problem struct {
	// Line is the line at fault, counted from 1.
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// Failure is the body of every answer that is not a success.
type Failure struct {
	Error string `json:"error"`
}
