package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"time"

	"controlplane.example/playground/backend/node/stream"
	"controlplane.example/playground/backend/runtime"
)

// exitLag is how long the log of a container that refuses an attach gets to close.
const exitLag = 2 * time.Second

func (a *Agent) serveExec(w http.ResponseWriter, r *http.Request) {
	worker, err := a.findPod(r.PathValue("namespace"), r.PathValue("pod"))
	if err != nil {
		http.Error(w, "pod does not exist", http.StatusNotFound)
		return
	}
	container := worker.Running()[r.PathValue("container")]
	switch command := stream.Command(r); {
	case container == nil:
		http.Error(w, fmt.Sprintf("container not found (%q)", r.PathValue("container")), http.StatusInternalServerError)
	case len(command) == 0:
		http.Error(w, "you must specify at least 1 command", http.StatusBadRequest)
	default:
		stream.Exec(w, r, func(ctx context.Context, streams runtime.Streams) (int, error) {
			return container.Exec(ctx, command, streams)
		})
	}
}

func (a *Agent) serveAttach(w http.ResponseWriter, r *http.Request) {
	worker, err := a.findPod(r.PathValue("namespace"), r.PathValue("pod"))
	if err != nil {
		http.Error(w, "pod does not exist", http.StatusNotFound)
		return
	}
	name := r.PathValue("container")
	container := worker.Running()[name]
	var resume func(context.Context, io.Writer) error
	if log, err := worker.Log(name, false); err == nil {
		resume = log.Resume()
	}
	if container == nil && resume == nil {
		http.Error(w, fmt.Sprintf("container %s not found in pod %s_%s", name, r.PathValue("pod"), r.PathValue("namespace")), http.StatusInternalServerError)
		return
	}
	stream.Attach(w, r, func(ctx context.Context, streams runtime.Streams) (int, error) {
		if resume == nil {
			return 0, container.Attach(ctx, streams)
		}
		return 0, attachAfterLog(ctx, container, streams, resume)
	})
}

// attachAfterLog takes the output from the log, so that none is lost or repeated,
// and only the input to the container, which is nil if it has already exited.
func attachAfterLog(ctx context.Context, container runtime.Container, streams runtime.Streams, resume func(context.Context, io.Writer) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	output := cmp.Or(streams.Stdout, io.Discard)
	if container != nil {
		streams.Stdout, streams.Stderr = io.Discard, nil
		go func() {
			if err := container.Attach(ctx, streams); err != nil {
				time.AfterFunc(exitLag, func() { cancel(err) })
			}
		}()
	}
	err := resume(ctx, output)
	if errors.Is(err, context.Canceled) {
		return context.Cause(ctx)
	}
	return err
}

func (a *Agent) servePortForward(w http.ResponseWriter, r *http.Request) {
	worker, err := a.findPod(r.PathValue("namespace"), r.PathValue("pod"))
	if err != nil {
		http.Error(w, "pod does not exist", http.StatusNotFound)
		return
	}
	stream.PortForward(w, r, worker.Pod(), func(ctx context.Context, port int) (net.Conn, error) {
		sandbox := worker.Sandbox()
		if sandbox == nil {
			return nil, errors.New("the pod has no sandbox")
		}
		return sandbox.Dial(ctx, runtime.TCP, netip.Addr{}, port)
	})
}
