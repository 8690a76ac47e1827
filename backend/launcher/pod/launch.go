package pod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"

	"controlplane.example/playground/backend/launcher"
)

// statusLag is how long a kubelet may take to tell of a container's end.
const statusLag = 3 * time.Second

func (b *box) Launch() (io.ReadWriteCloser, func() error, error) {
	var stream *relay
	err := b.busy.Alone(b.id, func(ctx context.Context) (err error) {
		stream, err = b.launch(ctx)
		b.setStray(err != nil)
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("cannot start the sandbox: %w", err)
	}
	return stream, sync.OnceValue(func() error {
		stream.Close()
		return b.busy.Alone(b.id, func(ctx context.Context) error {
			// A stream also breaks when an API server or a kubelet restarts. The next Launch joins the pod.
			if stream.isBroken.Load() && b.livesOn(ctx) {
				b.setStray(true)
				return errors.New("lost the connection to the sandbox's pod")
			}
			return b.stop(ctx)
		})
	}), nil
}

func (b *box) launch(ctx context.Context) (*relay, error) {
	if err := b.checkPolicies(ctx); err != nil {
		return nil, err
	}
	found, version, err := b.find(ctx)
	if err != nil {
		return nil, err
	}
	if isLiveSandbox(found) {
		joining, cancel := context.WithTimeout(ctx, launcher.JoinPatience)
		defer cancel()
		// One that does not start and answer in time is replaced below.
		if b.awaitStart(joining, found, version) == nil {
			if stream, err := b.connect(joining); err == nil {
				return stream, nil
			}
		}
	}
	if err := b.start(ctx, b.sandboxSpec()); err != nil {
		return nil, err
	}
	stream, err := b.connect(ctx)
	if err != nil && ctx.Err() == nil {
		err = cmp.Or(b.stop(ctx), err)
	}
	return stream, err
}

// livesOn is true unless the supervisor is seen to have ended.
func (b *box) livesOn(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, statusLag)
	defer cancel()
	hasEnded := func(pod *v1.Pod, isGone bool) (bool, error) {
		return isGone || isOver(pod) || state(pod, mainContainer).Terminated != nil, nil
	}
	pod, version, err := b.find(ctx)
	if err != nil {
		return true
	}
	ended, _ := hasEnded(pod, pod == nil)
	return !ended && b.follow(ctx, version, hasEnded) != nil
}

// stop deletes the pod, and says why it had ended, unless that was cleanly.
func (b *box) stop(ctx context.Context) error {
	last, err := b.halt(ctx)
	switch b.setStray(err != nil); {
	case err != nil:
		return fmt.Errorf("lost the sandbox's pod: %w", err)
	case last == nil:
		return errors.New("the sandbox's pod was deleted")
	}
	return b.whyEnded(last)
}

func (b *box) setStray(is bool) {
	if is {
		b.strayed = time.Now()
	} else {
		b.strayed = time.Time{}
	}
}

// stopStray deletes a pod that nobody has used for as long as grace. It waits neither for
// other work on the sandbox nor for the pod to end.
func (b *box) stopStray(ctx context.Context, grace time.Duration) error {
	if !b.busy.TryLock() {
		return nil
	}
	defer b.busy.Unlock()
	if b.strayed.IsZero() || time.Since(b.strayed) < grace {
		return nil
	}
	pod, _, err := b.find(ctx)
	if pod != nil {
		err = b.dismiss(ctx, pod)
	}
	if err == nil {
		b.setStray(false)
	}
	return err
}
