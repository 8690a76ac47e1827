package wire

// Diagnostics is what the supervisor holds, for finding leaks.
type Diagnostics struct {
	// Goroutines counts them by the function that they run.
	Goroutines map[string]int `json:"goroutines"`
	// Sandboxes counts the pod sandboxes that the container engine has, by node.
	Sandboxes map[string]int `json:"sandboxes"`
}
