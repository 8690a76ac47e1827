package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

func (s *sandbox) serveLogs(w http.ResponseWriter, r *http.Request) {
	name, query := r.PathValue("name"), r.URL.Query()
	options := &v1.PodLogOptions{Follow: query.Has("follow"), Previous: query.Has("previous")}
	if tail, err := strconv.ParseInt(query.Get("tail"), 10, 64); err == nil && tail >= 0 {
		options.TailLines = &tail
	}
	var names []string
	for _, c := range s.plane.Components() {
		if names = append(names, c.Name); c.Name != name {
			continue
		}
		if err := s.componentLog(r.Context(), c, options, stream.Flushing(w)); err != nil && r.Context().Err() == nil {
			stream.Fail(w, http.StatusConflict, "%s has no log: %v", name, err)
		}
		return
	}
	if name != wire.ComponentSupervisor {
		stream.Fail(w, http.StatusNotFound, "there is no component %q; there are %s and %s", name, strings.Join(names, ", "), wire.ComponentSupervisor)
		return
	}
	if options.Follow || options.Previous {
		stream.Fail(w, http.StatusBadRequest, "the supervisor's log has no follow and no previous; it is the file %s", supervisorLog(s.Dir))
		return
	}
	text, _ := os.ReadFile(supervisorLog(s.Dir))
	lines := slices.Collect(bytes.Lines(text))
	if tail := options.TailLines; tail != nil && *tail < int64(len(lines)) {
		lines = lines[len(lines)-int(*tail):]
	}
	_, _ = w.Write(bytes.Join(lines, nil))
}

// componentLog gives the last run's log of a component that has no pod any more, and
// below it, marked as the node's, why its manifest is refused.
func (s *sandbox) componentLog(ctx context.Context, c controlplane.Component, options *v1.PodLogOptions, w io.Writer) error {
	agent, static := s.fleet.get(c.Node.Name).agent, s.staticPod(c)
	if static.Pod != nil && agent.HasLog(metav1.NamespaceSystem, c.PodName(), options.Previous) {
		return agent.Logs(ctx, metav1.NamespaceSystem, c.PodName(), "", options, w)
	}
	err := agent.LastHostLog(ctx, metav1.NamespaceSystem, c.PodName(), c.Program, options, w)
	if static.Err != nil {
		_, err = fmt.Fprintf(w, "[%s] The node cannot run %v\n", c.Node.Name, static.Err)
	}
	return err
}
