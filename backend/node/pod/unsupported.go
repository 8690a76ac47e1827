package pod

import (
	"fmt"
	"net/netip"
	"strings"

	v1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"controlplane.example/playground/backend/node/probe"
)

const noEphemeral = "The playground's nodes do not run ephemeral containers yet"

// warnUnsupported records one Event for each thing that the pod asks for in vain.
func (w *Worker) warnUnsupported() {
	for _, message := range unsupported(w.pod, w.cfg.OnHost) {
		if !w.warned[message] {
			w.warned[message] = true
			w.event(nil, v1.EventTypeWarning, "NotSupported", message)
		}
	}
}

func unsupported(pod *v1.Pod, onHost bool) []string {
	var messages []string
	lacks := func(format string, args ...any) {
		messages = append(messages, "The playground's nodes do not "+fmt.Sprintf(format, args...))
	}
	for _, volume := range ownVolumes(pod) {
		if !onHost || volume.HostPath == nil {
			lacks("mount volumes yet: no container sees the files of volume %q", volume.Name)
		}
	}
	if len(pod.Spec.EphemeralContainers) > 0 {
		messages = append(messages, noEphemeral)
	}
	if podutil.AllContainersCouldRestart(&pod.Spec) {
		lacks("support RestartAllContainers yet: only the container that exits is restarted")
	}
	for c := range podutil.ContainerIter(&pod.Spec, podutil.InitContainers|podutil.Containers) {
		if hooks := c.Lifecycle; hooks != nil && (hooks.PostStart != nil || hooks.PreStop != nil) {
			lacks("run postStart or preStop hooks yet: those of container %q are skipped", c.Name)
		}
		for _, kind := range []probe.Kind{probe.Startup, probe.Readiness, probe.Liveness} {
			which := fmt.Sprintf("the %s probe of container %q", strings.ToLower(string(kind)), c.Name)
			switch spec := probe.Of(c, kind); {
			case spec == nil:
			case !probe.Supported(spec):
				lacks("run exec or gRPC probes yet: %s is skipped, as if it were not set", which)
			case spec.HTTPGet != nil && elsewhere(spec.HTTPGet.Host), spec.TCPSocket != nil && elsewhere(spec.TCPSocket.Host):
				lacks("probe other hosts: %s goes to the pod itself", which)
			}
		}
	}
	return messages
}

func elsewhere(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host != "" && host != "localhost" && (err != nil || !addr.IsLoopback())
}
