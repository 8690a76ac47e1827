package container

import (
	"context"
	"io"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	containers "github.com/docker/docker/api/types/container"
	"github.com/docker/docker/pkg/stdcopy"

	"controlplane.example/playground/backend/launcher"
	"controlplane.example/playground/backend/launcher/inside"
)

// discard removes a container, if there is one. Named volumes stay.
func (f *fleet) discard(ctx context.Context, container string) error {
	err := f.engine.ContainerRemove(ctx, container, containers.RemoveOptions{Force: true, RemoveVolumes: true})
	if cerrdefs.IsConflict(err) {
		// Its removal has begun already.
		_, err = f.await(ctx, container, containers.WaitConditionRemoved)
	}
	if cerrdefs.IsNotFound(err) {
		return nil
	}
	return err
}

// create replaces the container of the spec's role, and returns the ID of the new one.
func (b *box) create(ctx context.Context, s spec) (string, error) {
	name := b.name(s.Labels[roleLabel])
	if err := b.discard(ctx, name); err != nil {
		return "", err
	}
	made, err := b.engine.ContainerCreate(ctx, &s.Config, &s.Host, nil, nil, name)
	return made.ID, err
}

// await returns a container's exit code.
func (f *fleet) await(ctx context.Context, container string, condition containers.WaitCondition) (int64, error) {
	ended, failed := f.engine.ContainerWait(ctx, container, condition)
	select {
	case status := <-ended:
		return status.StatusCode, nil
	case err := <-failed:
		return 0, err
	}
}

// pipe is a process's standard input and output.
type pipe struct {
	*io.PipeReader
	conn types.HijackedResponse
	// stderr may be read once ended has closed.
	stderr inside.Output
	ended  chan struct{}
}

func newPipe(conn types.HijackedResponse) *pipe {
	reader, stdout := io.Pipe()
	p := &pipe{PipeReader: reader, conn: conn, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		// Too much on standard error ends this too, so a flood costs the server nothing.
		_, err := stdcopy.StdCopy(stdout, &p.stderr, conn.Reader)
		stdout.CloseWithError(err)
		conn.Close()
	}()
	return p
}

func (p *pipe) Write(data []byte) (int, error) { return p.conn.Conn.Write(data) }

// Close ends the process's input, and any Read or Write that waits.
func (p *pipe) Close() error {
	p.conn.Close()
	return p.PipeReader.Close()
}

// start starts a container, and misses nothing that it writes.
func (f *fleet) start(ctx context.Context, container string, streams containers.AttachOptions) (*pipe, error) {
	streams.Stream, streams.Stderr = true, true
	conn, err := f.engine.ContainerAttach(ctx, container, streams)
	if err != nil {
		return nil, err
	}
	p := newPipe(conn)
	if err := f.engine.ContainerStart(ctx, container, containers.StartOptions{}); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// relay returns a stream to a socket in a sandbox.
func (f *fleet) relay(ctx context.Context, container, socket string) (*pipe, error) {
	made, err := f.engine.ContainerExecCreate(ctx, container, containers.ExecOptions{
		Cmd: inside.Relay(socket), User: relayUser, AttachStdin: true, AttachStdout: true,
	})
	if err != nil {
		return nil, err
	}
	conn, err := f.engine.ContainerExecAttach(ctx, made.ID, containers.ExecAttachOptions{})
	if err != nil {
		return nil, err
	}
	return newPipe(conn), nil
}

// chore runs a command on the volume and returns its output. It has a container of its
// own, so it works whatever has become of the sandbox's.
func (b *box) chore(ctx context.Context, command []string) ([]byte, error) {
	container, err := b.create(ctx, b.spec(roleChore, b.Image, command))
	if err != nil {
		return nil, err
	}
	defer b.discardAnyway(container)
	p, err := b.start(ctx, container, containers.AttachOptions{Stdout: true})
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { p.Close() })()
	var output inside.Output
	_, _ = io.Copy(&output, p)
	p.Close()
	<-p.ended
	code, err := b.await(ctx, container, containers.WaitConditionNotRunning)
	if err == nil && code != 0 {
		err = inside.ChoreFailure(p.stderr, int(code))
	}
	return output, err
}

// discardAnyway is for after a context may have ended. What it leaves, the next create removes.
func (f *fleet) discardAnyway(container string) {
	ctx, cancel := context.WithTimeout(context.Background(), launcher.Patience)
	defer cancel()
	_ = f.discard(ctx, container)
}
