package wire

// Access is what a tool on the sandbox's machine needs to reach the cluster.
type Access struct {
	Kubeconfig string `json:"kubeconfig"`
	// Etcdctl holds the variables that give etcdctl its defaults.
	Etcdctl map[string]string `json:"etcdctl"`
}
