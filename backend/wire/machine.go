package wire

// Machine is a worker's size, as Kubernetes quantities. In a request, an empty
// field means the usual size for a new worker and no change for another.
type Machine struct {
	Name   string `json:"name,omitempty"`
	CPU    string `json:"cpu,omitempty"`
	Memory string `json:"memory,omitempty"`
}
