package wire

// Object is what the picture draws of a Node, Pod, Deployment, ReplicaSet,
// StatefulSet, DaemonSet, Job, Service or EndpointSlice, as read from etcd.
type Object struct {
	// Key is the etcd key, and the object's identity in the picture.
	Key       string `json:"key"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	UID       string `json:"uid"`
	Revision  int64  `json:"revision"`
	// Owner is the UID of the object that controls this one.
	Owner       string `json:"owner,omitempty"`
	Terminating bool   `json:"terminating,omitempty"`

	Node     *Node     `json:"node,omitempty"`
	Pod      *Pod      `json:"pod,omitempty"`
	Workload *Workload `json:"workload,omitempty"`
	Service  *Service  `json:"service,omitempty"`
	Slice    *Slice    `json:"slice,omitempty"`
}

// Node is the drawn part of a Node.
type Node struct {
	Ready         bool   `json:"ready"`
	ControlPlane  bool   `json:"controlPlane,omitempty"`
	Unschedulable bool   `json:"unschedulable,omitempty"`
	Zone          string `json:"zone,omitempty"`
	// CPU and Memory are its capacity, as Kubernetes quantities.
	CPU    string `json:"cpu,omitempty"`
	Memory string `json:"memory,omitempty"`
	// Allocatable is what pods may request of it.
	Allocatable Resources `json:"allocatable"`
	// Troubles are its conditions such as DiskPressure that are true.
	Troubles []string `json:"troubles,omitempty"`
}

// Resources is an amount of CPU and memory.
type Resources struct {
	MilliCPU int64 `json:"milliCPU,omitempty"`
	Bytes    int64 `json:"bytes,omitempty"`
}

// Pod is the drawn part of a Pod.
type Pod struct {
	// Node is empty until the pod is bound.
	Node string `json:"node,omitempty"`
	IP   string `json:"ip,omitempty"`
	// Status is the STATUS column of kubectl get pods.
	Status   string `json:"status"`
	Ready    bool   `json:"ready"`
	Restarts int    `json:"restarts,omitempty"`
	// Done is true once it has succeeded or failed, and no longer counts against its node.
	Done     bool      `json:"done,omitempty"`
	Requests Resources `json:"requests,omitzero"`
	// Mirror is true for the API's copy of a static pod.
	Mirror bool `json:"mirror,omitempty"`
}

// Workload is the drawn part of anything that keeps pods.
type Workload struct {
	Desired int `json:"desired"`
	// Ready counts ready pods, or for a Job the ones that succeeded.
	Ready int `json:"ready"`
}

// Service is the drawn part of a Service.
type Service struct {
	Type      string `json:"type"`
	ClusterIP string `json:"clusterIP,omitempty"`
	Ports     []int  `json:"ports,omitempty"`
	NodePorts []int  `json:"nodePorts,omitempty"`
	// LoadBalancer is the address that a cloud controller gave it.
	LoadBalancer string `json:"loadBalancer,omitempty"`
}

// Slice is the drawn part of an EndpointSlice.
type Slice struct {
	// Service is the name of its Service, in the same namespace.
	Service   string     `json:"service"`
	Endpoints []Endpoint `json:"endpoints,omitempty"`
}

// Endpoint is one backend of a Service.
type Endpoint struct {
	IP     string `json:"ip"`
	PodUID string `json:"podUID,omitempty"`
	Ready  bool   `json:"ready"`
}

// Change replaces the object under Key, or removes it when Object is absent.
type Change struct {
	Key    string  `json:"key"`
	Object *Object `json:"object,omitempty"`
}
