package cri

import (
	"context"
	"net/netip"
	"slices"
	"time"
)

// Pod is a sandbox that the runtime has.
type Pod struct {
	ID, Namespace, Name string
	IP                  netip.Addr
	// Ready is false once the sandbox has died.
	Ready      bool
	Created    time.Time
	Containers []Container
}

// Container is one run, from its creation until the agent removes it.
type Container struct {
	ID, Name, Image string
	// State is "Created", "Running" or "Exited".
	State    string
	ExitCode int
	Created  time.Time
}

// List returns the sandboxes and their containers, oldest first.
func (s *Service) List(ctx context.Context) ([]Pod, error) {
	s.mu.Lock()
	// Only a sandbox that was there before the relist can be missing from it.
	known := slices.Clone(s.sandboxes)
	s.mu.Unlock()
	alive, err := s.Relist(ctx)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var pods []Pod
	for _, box := range known {
		pod := box.listed
		pod.Ready = slices.Contains(alive, pod.ID)
		for _, c := range box.containers {
			pod.Containers = append(pod.Containers, c.listed)
		}
		pods = append(pods, pod)
	}
	return pods, nil
}
