package wire

// Target is what user traffic calls, over HTTP.
type Target struct {
	Namespace string `json:"namespace"`
	Service   string `json:"service"`
	// Port is the Service's first when zero, and Path is "/" when empty.
	Port int    `json:"port,omitempty"`
	Path string `json:"path,omitempty"`
}

// Traffic counts user requests. One fails with an error, a status of 400 or more,
// or no answer within a second.
type Traffic struct {
	Target    Target `json:"target"`
	Succeeded int    `json:"succeeded"`
	Failed    int    `json:"failed"`
}
