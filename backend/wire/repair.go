package wire

// Certificate is one of the control plane's certificates, as its file holds it.
type Certificate struct {
	// Name is the file's path under pki/, without ".crt".
	Name string `json:"name"`
	// Authority is the CA that signs it. A CA has none.
	Authority string `json:"authority,omitempty"`
	User      string `json:"user"`
	// Expires is in RFC 3339. It is empty if Problem says why the file is unreadable.
	Expires string `json:"expires,omitempty"`
	Problem string `json:"problem,omitempty"`
}

// Repair names what a repair command acts on, and comes back with what was done.
type Repair struct {
	Name string   `json:"name"`
	Done []string `json:"done,omitempty"`
}

// NodeContainer is a container as its node knows it, whatever the API says.
type NodeContainer struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Image     string `json:"image"`
	Pod       string `json:"pod"`
	Namespace string `json:"namespace"`
	// State is "Created", "Running" or "Exited".
	State    string `json:"state"`
	ExitCode int    `json:"exitCode,omitempty"`
	// Created is in RFC 3339.
	Created string `json:"created"`
}

// FlagChange edits a component's manifest, and comes back with that file's path.
type FlagChange struct {
	Component string `json:"component"`
	// Flags are named without dashes. An empty value removes one.
	Flags map[string]string `json:"flags"`
	File  string            `json:"file,omitempty"`
}

// Login asks the built-in OIDC issuer for a token, and comes back with it.
type Login struct {
	User    string   `json:"user"`
	Groups  []string `json:"groups,omitempty"`
	Seconds int      `json:"seconds"`
	Token   string   `json:"token,omitempty"`
}

// Issuer describes the built-in OIDC issuer.
type Issuer struct {
	URL string `json:"url"`
}

// Checkpoint is a saved state of the cluster.
type Checkpoint struct {
	Name string `json:"name"`
	// Saved is in RFC 3339.
	Saved    string   `json:"saved,omitempty"`
	Bytes    int64    `json:"bytes,omitempty"`
	Topology Topology `json:"topology"`
}
