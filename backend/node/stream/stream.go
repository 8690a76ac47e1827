// Package stream serves the kubelet's exec, attach and port-forward requests with
// upstream's streaming protocols.
//
// It speaks SPDY and WebSocket channels up to version 4. The API server turns the
// newer WebSocket protocols into SPDY for a node that does not declare them.
package stream

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/cri-streaming/pkg/streaming/portforward"
	"k8s.io/cri-streaming/pkg/streaming/remotecommand"
	"k8s.io/utils/exec"

	"controlplane.example/playground/backend/runtime"
)

// The kubelet's defaults.
const (
	idleTimeout     = 4 * time.Hour
	creationTimeout = remotecommand.DefaultStreamCreationTimeout
)

// Session joins a client's streams to a process, and returns its exit code.
type Session func(ctx context.Context, streams runtime.Streams) (int, error)

// Exec serves an exec request. Its command is in [Command].
func Exec(w http.ResponseWriter, r *http.Request, session Session) {
	if options, ok := parseOptions(w, r); ok {
		w, r, release := hangUp(w, r)
		defer release()
		remotecommand.ServeExec(w, r, session, "", "", "", nil, options, idleTimeout, creationTimeout, remotecommand.SupportedStreamingProtocols)
	}
}

// Command returns what an exec request asks to run.
func Command(r *http.Request) []string { return r.URL.Query()[v1.ExecCommandParam] }

// Attach serves an attach request.
func Attach(w http.ResponseWriter, r *http.Request, session Session) {
	if options, ok := parseOptions(w, r); ok {
		w, r, release := hangUp(w, r)
		defer release()
		remotecommand.ServeAttach(w, r, session, "", "", "", options, idleTimeout, creationTimeout, remotecommand.SupportedStreamingProtocols)
	}
}

func parseOptions(w http.ResponseWriter, r *http.Request) (*remotecommand.Options, bool) {
	options, err := remotecommand.NewOptions(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
	return options, err == nil
}

// ExecInContainer implements [remotecommand.Executor].
func (s Session) ExecInContainer(ctx context.Context, _, _, _ string, _ []string, in io.Reader, out, errOut io.WriteCloser, tty bool, resize <-chan remotecommand.TerminalSize, _ time.Duration) error {
	return s.AttachContainer(ctx, "", "", "", in, out, errOut, tty, resize)
}

// AttachContainer implements [remotecommand.Attacher].
func (s Session) AttachContainer(ctx context.Context, _, _, _ string, in io.Reader, out, errOut io.WriteCloser, tty bool, resize <-chan remotecommand.TerminalSize) error {
	streams := runtime.Streams{Stdin: in, Stdout: out, Stderr: errOut, TTY: tty}
	if resize != nil {
		sizes := make(chan runtime.TerminalSize, 1)
		streams.Resize = sizes
		// Only the latest size is kept: one that nobody reads would stall all the
		// streams of the connection.
		go func() {
			defer close(sizes)
			for size := range resize {
				select {
				case <-sizes:
				default:
				}
				sizes <- runtime.TerminalSize{Width: size.Width, Height: size.Height}
			}
		}()
	}
	code, err := s(ctx, streams)
	if err == nil && code != 0 {
		return exec.CodeExitError{Err: fmt.Errorf("exit code %d", code), Code: code}
	}
	return err
}

// Dialer connects to a TCP port on a pod's own loopback.
type Dialer func(ctx context.Context, port int) (net.Conn, error)

// PortForward serves a port-forward request.
func PortForward(w http.ResponseWriter, r *http.Request, pod *v1.Pod, dial Dialer) {
	options, err := portforward.NewV4Options(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w, r, release := hangUp(w, r)
	defer release()
	portforward.ServePortForward(w, r, forwarder{r.Context(), dial}, pod.Name, string(pod.UID), options, idleTimeout, creationTimeout, portforward.SupportedProtocols)
}

// forwarder holds the request's context, which upstream does not pass on.
type forwarder struct {
	ctx  context.Context
	dial Dialer
}

// drainTimeout is how long a pod may go on answering a client that has stopped
// sending, when that cannot be passed on as a half close.
const drainTimeout = time.Second

func (f forwarder) PortForward(_ context.Context, _, _ string, port int32, client io.ReadWriteCloser) error {
	conn, err := f.dial(f.ctx, int(port))
	if err != nil {
		return fmt.Errorf("failed to connect to localhost:%d inside the pod: %w", port, err)
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(f.ctx, func() { _ = conn.Close() })()
	go func() {
		_, _ = io.Copy(conn, client)
		if half, can := conn.(interface{ CloseWrite() error }); !can || half.CloseWrite() != nil {
			_ = conn.SetReadDeadline(time.Now().Add(drainTimeout))
		}
	}()
	// An error here would make kubectl end all its other connections too.
	_, _ = io.Copy(client, conn)
	return nil
}
