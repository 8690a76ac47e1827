package tap

// Faults are those that a component carries out on itself.
type Faults struct{}
