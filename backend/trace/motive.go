package trace

import (
	"fmt"

	"controlplane.example/playground/backend/wire"
)

// census knows, by a workload's UID, how many pods it wants and how many it has.
type census struct{ desired, active map[string]int }

func isActive(o *wire.Object) bool {
	return o != nil && o.Pod != nil && o.Owner != "" && !o.Terminating && !o.Pod.Done
}

func (c census) count(before, after *wire.Object) {
	if before != nil {
		delete(c.desired, before.UID)
	}
	if after != nil && after.Workload != nil {
		c.desired[after.UID] = after.Workload.Desired
	}
	if isActive(before) {
		if c.active[before.Owner]--; c.active[before.Owner] == 0 {
			delete(c.active, before.Owner)
		}
	}
	if isActive(after) {
		c.active[after.Owner]++
	}
}

// motive words a commit with what etcd held just before it. It is empty where those
// facts do not explain the write, as when the actor worked from an older copy.
func (c census) motive(e *wire.Event, before, after *wire.Object) string {
	who := capital(caller(e))
	switch {
	case e.Actor == "replicaset-controller" || e.Actor == "statefulset-controller":
		if before == nil && isActive(after) {
			if want, have := c.desired[after.Owner], c.active[after.Owner]; want > have {
				return fmt.Sprintf("%s wants %s and has %d, so it creates %s.", who, counted(want, "pod"), have, after.Name)
			}
		} else if isActive(before) && e.Verb == "delete" {
			if want, known := c.desired[before.Owner]; known && want < c.active[before.Owner] {
				return fmt.Sprintf("%s wants %s and has %d, so it deletes %s.", who, counted(want, "pod"), c.active[before.Owner], before.Name)
			}
		}
	case after == nil:
	case e.Actor == "deployment-controller" && after.Kind == "ReplicaSet":
		if before == nil {
			return fmt.Sprintf("%s has no ReplicaSet for this pod template, so it creates %s, for %s.", who, after.Name, counted(after.Workload.Desired, "pod"))
		} else if before.Workload.Desired != after.Workload.Desired {
			return fmt.Sprintf("%s scales ReplicaSet %s from %d to %d.", who, after.Name, before.Workload.Desired, after.Workload.Desired)
		}
	case e.Actor == "endpointslice-controller" && after.Slice != nil:
		ready := 0
		for _, endpoint := range after.Slice.Endpoints {
			if endpoint.Ready {
				ready++
			}
		}
		return fmt.Sprintf("%s lists %s behind Service %s, in EndpointSlice %s.", who, counted(ready, "ready pod"), after.Slice.Service, after.Name)
	case e.Subresource == "binding" && after.Pod != nil:
		return fmt.Sprintf("%s binds Pod %s to %s. It tells only the API server, never the node.", who, after.Name, after.Pod.Node)
	case e.Subresource == "status" && after.Pod != nil && e.Actor == after.Pod.Node:
		if after.Pod.Ready {
			return fmt.Sprintf("%s reports Pod %s as %s and ready.", who, after.Name, after.Pod.Status)
		}
		return fmt.Sprintf("%s reports Pod %s as %s, not ready.", who, after.Name, after.Pod.Status)
	}
	return ""
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
