package wire

// File is a text file in the terminal's home.
type File struct {
	Name string `json:"name"`
	// Text has plain line feeds and no byte-order mark, whatever the file has.
	Text string `json:"text"`
	// Version stands for the content. It is empty if there is no such file.
	Version string `json:"version"`
	// Problem says why the editor cannot open it.
	Problem string `json:"problem,omitempty"`
}

// Files lists the home, without hidden files and folders.
type Files struct {
	Names []string `json:"names"`
	// More is true if the list stops at its limit.
	More bool `json:"more,omitempty"`
}

// Side is one of the two texts in a conflict.
type Side string

// The sides of a conflict.
const (
	SideEditor Side = "editor"
	SideDisk   Side = "disk"
)

// Save writes a file, unless it is no longer at the version Base.
type Save struct {
	Name string `json:"name"`
	Text string `json:"text"`
	Base string `json:"base"`
	// Prefer settles a conflict. The other side's text goes to a new file.
	Prefer Side `json:"prefer,omitempty"`
}

// Saved is the answer to a Save.
type Saved struct {
	// Version is the file's, if it now holds the text that was sent.
	Version string `json:"version,omitempty"`
	// Conflict is true if nothing was written.
	Conflict bool `json:"conflict,omitempty"`
	// Kept names the file that took the other side's text.
	Kept string `json:"kept,omitempty"`
}

// EditEnd lets the command that waits for one of a Dock's Edits go on.
type EditEnd struct {
	Name string `json:"name"`
	// Cancel leaves the command's own file as it was.
	Cancel bool `json:"cancel,omitempty"`
}
