package wire

import "time"

// FaultKind is one entry of the fault catalogue. Entries may share a name if they
// share no target.
type FaultKind struct {
	Name string `json:"name"`
	// Layer groups the catalogue: "Component", "etcd", "API server", "Node" or "Zone".
	Layer string `json:"layer"`
	// Summary says in one sentence what is really done.
	Summary string        `json:"summary"`
	Targets []string      `json:"targets"`
	Options []FaultOption `json:"options,omitempty"`
	// Destroys marks a fault that loses data on purpose.
	Destroys bool `json:"destroys,omitempty"`
	// Modelled marks a fault whose mechanism stands in for the real one.
	Modelled bool `json:"modelled,omitempty"`
	// Once marks a fault that is over as soon as it has happened, and needs no healing.
	Once bool `json:"once,omitempty"`
}

// FaultOption is a setting of a fault, and a flag of "playground break".
type FaultOption struct {
	Name    string `json:"name"`
	Help    string `json:"help"`
	Default string `json:"default"`
	// Choices, if any, are the only values allowed.
	Choices []string `json:"choices,omitempty"`
	// Min and Max, if set, make the value a duration between them.
	Min string `json:"min,omitempty"`
	Max string `json:"max,omitempty"`
}

// Fault is a fault on one target.
type Fault struct {
	Name    string            `json:"name"`
	Target  string            `json:"target"`
	Options map[string]string `json:"options,omitempty"`
	Since   time.Time         `json:"since,omitzero"`
	// Summary is a plain sentence on what was done.
	Summary string `json:"summary,omitempty"`
	// Hidden keeps it out of the status, and so the picture, and out of the trace.
	Hidden bool `json:"hidden,omitempty"`
	// Healed is set in the trace event that ends it.
	Healed bool `json:"healed,omitempty"`
}

// Healing is the answer to healing everything.
type Healing struct {
	Healed []Fault `json:"healed,omitempty"`
}
