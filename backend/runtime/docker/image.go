package docker

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/distribution/reference"
	"github.com/docker/docker/api/types/image"

	"controlplane.example/playground/backend/demo"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/docker/progress"
)

// pullSilence ends a pull of which the engine has said nothing for so long.
const pullSilence = 3 * time.Minute

// noConnection matches how Go, in the engine, words a failure to connect. The
// engine passes on nothing but the text.
var noConnection = regexp.MustCompile(`dial tcp|while waiting for connection`)

// errNoSuchDemo keeps a registry from being asked for a name that is the playground's own.
var errNoSuchDemo = errors.New("not found (the built-in image has only the tag latest)")

// resolve returns the engine's name for an image. That is the full one, since the
// engine takes a short name of hex digits for an image ID. The demo app is the
// built-in image, which is then made sure of.
func (e *Engine) resolve(ctx context.Context, name string) (string, error) {
	named, err := reference.ParseDockerRef(name)
	if err != nil {
		return "", fmt.Errorf("the image name %q is malformed: %w", name, err)
	}
	if reference.FamiliarName(named) != demo.Image {
		return named.String(), nil
	}
	if reference.FamiliarString(named) != demo.Image+":latest" {
		return "", fmt.Errorf("%s: %w", reference.FamiliarString(named), errNoSuchDemo)
	}
	ctx, done, err := e.begin(ctx)
	if err != nil {
		return "", err
	}
	defer done()
	return e.demo.Name, e.demo.Ensure(ctx, e.client)
}

func (n node) Image(ctx context.Context, name string) (*runtime.Image, error) {
	name, err := n.resolve(ctx, name)
	if errors.Is(err, errNoSuchDemo) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	found, err := n.client.ImageInspect(ctx, name)
	if cerrdefs.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, plain(err)
	}
	img := &runtime.Image{ID: found.ID, Size: found.Size}
	if found.Config != nil {
		img.User = found.Config.User
	}
	return img, nil
}

// PullImage sends no credentials: the user's own are not the cluster's to use.
func (n node) PullImage(ctx context.Context, name string, tell func(done, total int64)) error {
	name, err := n.resolve(ctx, name)
	if err != nil || name == n.demo.Name {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(n.life, func() { cancel(errClosed) })()
	silence := time.AfterFunc(pullSilence, func() { cancel(fmt.Errorf("the pull made no progress for %s", pullSilence)) })
	defer silence.Stop()

	report, err := n.client.ImagePull(ctx, name, image.PullOptions{})
	if err == nil {
		defer func() { _ = report.Close() }()
		err = progress.Follow(report, func(done, total int64) {
			silence.Reset(pullSilence)
			if tell != nil && total > 0 {
				tell(done, total)
			}
		})
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil && noConnection.MatchString(err.Error()) {
		return fmt.Errorf("%w: %w", runtime.ErrOffline, plain(err))
	}
	return plain(err)
}
