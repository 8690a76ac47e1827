package tap

import "time"

// Faults are those that a component carries out on itself. Both maps are by component.
type Faults struct {
	// SyncDelay is added to each fsync of an etcd member.
	SyncDelay map[string]time.Duration `json:"syncDelay,omitempty"`
	// WatchDelay is how long an API server keeps each watch event from a component or node.
	WatchDelay map[string]time.Duration `json:"watchDelay,omitempty"`
}
