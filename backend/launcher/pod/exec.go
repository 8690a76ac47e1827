package pod

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"
	"k8s.io/klog/v2"
	"k8s.io/streaming/pkg/httpstream"

	"controlplane.example/playground/backend/launcher/inside"
)

// quietly keeps client-go from logging each stream and watch that is ended on purpose.
func quietly(ctx context.Context) context.Context { return klog.NewContext(ctx, klog.Logger{}) }

// exec runs a command in the sandbox's pod, by WebSocket or else SPDY, as kubectl does.
func (b *box) exec(ctx context.Context, command []string, streams remotecommand.StreamOptions) error {
	url := b.client.CoreV1().RESTClient().Post().Namespace(b.Namespace).Resource("pods").Name(b.name()).SubResource("exec").VersionedParams(&v1.PodExecOptions{
		Container: mainContainer, Command: command, Stdin: streams.Stdin != nil, Stdout: true, Stderr: streams.Stderr != nil,
	}, scheme.ParameterCodec).URL()
	modern, err := remotecommand.NewWebSocketExecutor(b.API, http.MethodGet, url.String())
	if err != nil {
		return err
	}
	older, err := remotecommand.NewSPDYExecutor(b.API, http.MethodPost, url)
	if err != nil {
		return err
	}
	either, err := remotecommand.NewFallbackExecutor(modern, older, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	})
	if err != nil {
		return err
	}
	return either.StreamWithContext(quietly(ctx), streams)
}

// run returns a command's output.
func (b *box) run(ctx context.Context, command []string) ([]byte, error) {
	// These may be read only if the command is known to have ended.
	var stdout, stderr inside.Output
	err := b.exec(ctx, command, remotecommand.StreamOptions{Stdout: &stdout, Stderr: &stderr})
	if exit, hasEnded := errors.AsType[exec.CodeExitError](err); hasEnded {
		return nil, inside.ChoreFailure(stderr, exit.Code)
	} else if err != nil {
		return nil, err
	}
	return stdout, nil
}

// relay is a stream to the supervisor.
type relay struct {
	*io.PipeReader
	*io.PipeWriter
	cancel context.CancelFunc
	// isBroken says that it ended before it was closed.
	isBroken atomic.Bool
}

// Close ends the relay, and any Read or Write that waits.
func (r *relay) Close() error {
	r.cancel()
	return errors.Join(r.PipeReader.Close(), r.PipeWriter.Close())
}

// connect returns once the supervisor has answered. The stream outlasts ctx.
func (b *box) connect(ctx context.Context) (*relay, error) {
	fromPod, stdout := io.Pipe()
	stdin, toPod := io.Pipe()
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stream, ended := &relay{PipeReader: fromPod, PipeWriter: toPod, cancel: cancel}, make(chan error, 1)
	go func() {
		ended <- b.exec(life, inside.Relay(inside.ServerSocket), remotecommand.StreamOptions{Stdin: stdin, Stdout: stdout})
		stream.isBroken.Store(life.Err() == nil)
		stdin.Close()
		stdout.Close()
	}()
	err := inside.AwaitGreeting(ctx, stream)
	if err == nil {
		return stream, nil
	}
	defer stream.Close()
	select {
	case why := <-ended:
		if why != nil {
			err = fmt.Errorf("%w: %w", err, why)
		}
	default:
	}
	return nil, err
}
