package node

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"

	"controlplane.example/playground/backend/node/manifest"
)

// StaticPod is one file of ManifestDir.
type StaticPod struct {
	// File is the manifest's path.
	File string
	// Pod has its current status. It is nil if the manifest does not parse or
	// validate, and Err then says why.
	Pod *v1.Pod
	Err error
}

// StaticPods returns the manifests in the order of their names. It needs no API server.
func (a *Agent) StaticPods() []StaticPod {
	a.mu.Lock()
	defer a.mu.Unlock()
	pods := make([]StaticPod, 0, len(a.manifests))
	for _, file := range a.manifests {
		current := file.Pod
		if current != nil {
			if m := a.pods[keyOf(current, true)]; m != nil {
				current = m.worker.Pod()
			}
		}
		pods = append(pods, StaticPod{File: file.Path, Pod: current.DeepCopy(), Err: file.Err})
	}
	return pods
}

// setManifests leaves the pods as they are when the directory cannot be read.
func (a *Agent) setManifests(files []manifest.File, err error) {
	if err != nil {
		klog.ErrorS(err, "Cannot read the static pod manifests", "node", a.cfg.Name)
		return
	}
	a.mu.Lock()
	a.manifests = files
	a.mu.Unlock()
	a.podsChanged.raise()
	a.mirrorsChanged.raise()
}

func (a *Agent) manifestPods() []*v1.Pod {
	a.mu.Lock()
	defer a.mu.Unlock()
	var pods []*v1.Pod
	for _, file := range a.manifests {
		if file.Pod != nil {
			pods = append(pods, file.Pod)
		}
	}
	return pods
}
