// Package docker runs pods as real containers, on any Linux Docker engine from 20.10 on.
//
// A pod is a pause container with no network of Docker's, which its app containers
// join. Its packets travel over the pause container's attach stream, so the engine
// may be in a virtual machine, and a pod reaches nothing but the pod network. If
// that stream breaks the pod is over: its containers are killed, and Relist omits it.
//
// [Find] locates an engine (find.go). [Engine] is its use by one sandbox
// (engine.go, health.go, image.go); sandbox.go and volumes.go are a pod, and
// container.go, attach.go, exec.go and usage.go a container. All that is created has the
// instance's label, and nothing else is ever removed (sweep.go). The packages below:
//
//	confine   what the engine is asked to create, and the limits
//	pause     the pause program, and the link to it
//	tunnel    between a pod's packets and the pod network's connections
//	builtin   the pause and demo images
//	store     volumes that outlive pods, and their archives
//	progress  the engine's report of a pull
package docker
