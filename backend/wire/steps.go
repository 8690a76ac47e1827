package wire

import "time"

// AnyKubelet is the breakpoint that holds every node's writes.
const AnyKubelet = "kubelet"

const (
	// UnwatchedSeconds is how long step mode lasts with no page open and no command.
	UnwatchedSeconds = 30
	// UntouchedMinutes is how long a write is held with no command, even under an open page.
	UntouchedMinutes = 15
)

// Steps is the state of step mode, which is on while there are breakpoints.
type Steps struct {
	// Breakpoints name components, controllers and nodes, or are [AnyKubelet].
	Breakpoints []string `json:"breakpoints"`
	// Held lists the oldest waiting writes, and Waiting counts them all.
	Held    []Held `json:"held,omitempty"`
	Waiting int    `json:"waiting,omitempty"`
	// Ended says why step mode last ended by itself.
	Ended string `json:"ended,omitempty"`
}

// Held is a write that waits in front of the API server.
type Held struct {
	ID        string    `json:"id"`
	Since     time.Time `json:"since"`
	Actor     string    `json:"actor"`
	Component string    `json:"component"`
	Summary   string    `json:"summary"`
}

// Breakpoint is one that can be set.
type Breakpoint struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	// Within is the wider breakpoint that includes it.
	Within string `json:"within,omitempty"`
}

// Release lets one held write go on. An empty ID means the oldest.
type Release struct {
	ID string `json:"id"`
}
