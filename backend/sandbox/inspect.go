package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/inspect"
	"controlplane.example/playground/backend/wire"
)

// A pod's log is shown from its end.
const podLogLines, podLogBytes = 200, 1 << 20

func (s *sandbox) startInspector() error {
	s.mux.HandleFunc("GET /object", query(s.inspectObject))
	s.mux.HandleFunc("GET /object/difference", query(func(r *http.Request) (wire.Difference, error) {
		revision, _ := strconv.ParseInt(r.FormValue("revision"), 10, 64)
		return s.inspector.Difference(r.FormValue("key"), revision)
	}))
	s.mux.HandleFunc("GET /object/log", query(s.podLog))
	s.mux.HandleFunc("GET /profile", query(func(r *http.Request) (wire.Profile, error) { return s.profile(r.FormValue("name")) }))
	return nil
}

func (s *sandbox) inspectObject(r *http.Request) (_ wire.Inspected, err error) {
	key := r.FormValue("key")
	if key == "" {
		if key, err = s.inspector.Key(wire.ObjectRef{Kind: r.FormValue("kind"), Namespace: r.FormValue("namespace"), Name: r.FormValue("name")}); err != nil {
			return wire.Inspected{}, err
		}
	}
	revision, _ := strconv.ParseInt(r.FormValue("revision"), 10, 64)
	status, _ := s.monitor.status.Get()
	return s.inspector.Object(key, revision, s.surroundings(status))
}

func (s *sandbox) surroundings(status wire.Status) inspect.Surroundings {
	queues, _ := s.monitor.queues.Get()
	return inspect.Surroundings{Components: status.Components, Queues: queues, Held: s.steps.Holding}
}

// podLog asks the node's agent itself, so it needs no API server.
func (s *sandbox) podLog(r *http.Request) (wire.PodLog, error) {
	namespace, name := r.FormValue("namespace"), r.FormValue("name")
	m := s.fleet.get(s.inspector.NodeOf(namespace, name))
	if m == nil {
		return wire.PodLog{Missing: "no node runs this pod"}, nil
	}
	ctx, cancel := context.WithTimeout(r.Context(), checkTimeout)
	defer cancel()
	options := &v1.PodLogOptions{TailLines: new(int64(podLogLines)), LimitBytes: new(int64(podLogBytes)), Previous: r.FormValue("previous") == "true"}
	var text strings.Builder
	var log wire.PodLog
	if err := m.agent.Logs(ctx, namespace, name, r.FormValue("container"), options, &text); err != nil {
		log.Missing = err.Error()
	}
	log.Text = text.String()
	return log, nil
}

func (s *sandbox) profile(name string) (wire.Profile, error) {
	components := s.plane.Components()
	i := slices.IndexFunc(components, func(c controlplane.Component) bool { return c.Name == name })
	if i < 0 {
		if profile := s.inspector.Profile(name, ""); profile.About != nil {
			return profile, nil
		}
		// A page can still show a node that has just been removed.
		if _, err := s.inspector.Key(wire.ObjectRef{Kind: "Node", Name: name}); err != nil && s.fleet.get(name) == nil {
			return wire.Profile{}, fmt.Errorf("there is no component or node %q", name)
		}
		return s.inspector.Profile(wire.AnyKubelet, name), nil
	}
	c := components[i]
	profile := s.inspector.Profile(c.Program, c.Node.Name)
	if m := s.fleet.get(c.Node.Name); m != nil {
		for _, static := range m.agent.StaticPods() {
			if static.Pod != nil && static.Pod.Name == c.PodName() {
				container := static.Pod.Spec.Containers[0]
				profile.Manifest, _ = filepath.Rel(s.plane.Dir, static.File)
				profile.Flags = slices.Concat(container.Command, container.Args)
			}
		}
	}
	return profile, nil
}
