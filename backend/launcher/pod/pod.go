// Package pod runs each sandbox as a locked Kubernetes Pod, on a claim of its own.
//
// A sandbox outlives the server: the stream to it is a relay that the API server executes,
// and the next server executes another. A stopped one is only its claim.
//
// The namespace and its NetworkPolicy are the operator's, and the fleet needs no right to
// change them. docker/kubernetes/seats.yaml makes them, and docs/kubernetes.md says what
// confines a sandbox, and what does not.
package pod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"controlplane.example/playground/backend/launcher"
	"controlplane.example/playground/backend/seat"
)

const (
	// roundEvery is how often Run looks at the policies, and at what is left to stop.
	roundEvery = 5 * time.Second
	// strayGrace is longer than a seat waits between two launches.
	strayGrace = time.Minute
)

// Config describes a fleet. A changed image or limit reaches a sandbox at its next start,
// but a claim keeps its size and class.
type Config struct {
	API       *rest.Config
	Namespace string
	// Instance labels all that the fleet makes, so that two servers can share a namespace.
	Instance string
	// Image is built from docker/Dockerfile.
	Image string
	// RuntimeClass and StorageClass are the cluster's defaults if empty.
	RuntimeClass, StorageClass string
	launcher.Limits
}

func (c *Config) complete() error {
	switch {
	case len(validation.IsDNS1123Label(c.Namespace)) > 0:
		return fmt.Errorf("%q cannot name a namespace", c.Namespace)
	case len(validation.IsDNS1123Label(c.Instance)) > 0:
		return fmt.Errorf("%q cannot name an instance: use up to 63 lower-case letters, digits and inner dashes", c.Instance)
	case c.Image == "":
		return errors.New("no image is named for the sandboxes")
	}
	c.API = rest.CopyConfig(c.API)
	// A class joins all at once.
	c.API.QPS, c.API.Burst = 50, 200
	return c.Complete()
}

type fleet struct {
	Config
	client kubernetes.Interface
	pods   corev1.PodInterface
	claims corev1.PersistentVolumeClaimInterface

	// trying is held during the trial, and guards isTried.
	trying  sync.Mutex
	isTried bool

	mu    sync.Mutex
	boxes map[string]*box
}

// New checks a configuration, and does not call the cluster.
func New(config Config) (launcher.Fleet, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	client, err := kubernetes.NewForConfig(config.API)
	if err != nil {
		return nil, err
	}
	core := client.CoreV1()
	return &fleet{
		Config: config, client: client, boxes: map[string]*box{},
		pods: core.Pods(config.Namespace), claims: core.PersistentVolumeClaims(config.Namespace),
	}, nil
}

func (f *fleet) Sandbox(id string) seat.Launcher { return f.box(id) }

func (f *fleet) box(id string) *box {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.boxes[id] == nil {
		f.boxes[id] = &box{fleet: f, id: id}
	}
	return f.boxes[id]
}

func (f *fleet) ours() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: instanceLabel + "=" + f.Instance + "," + idLabel + "!=" + trialID}
}

func (f *fleet) List(ctx context.Context) (map[string]bool, error) {
	claims, err := f.claims.List(ctx, f.ours())
	if err != nil {
		return nil, err
	}
	pods, err := f.pods.List(ctx, f.ours())
	if err != nil {
		return nil, err
	}
	all := map[string]bool{}
	for _, claim := range claims.Items {
		if claim.DeletionTimestamp == nil {
			all[claim.Labels[idLabel]] = false
		}
	}
	for _, pod := range pods.Items {
		if isLiveSandbox(&pod) {
			all[pod.Labels[idLabel]] = true
		}
	}
	return all, nil
}

func (f *fleet) Remove(ctx context.Context, id string) error {
	b := f.box(id)
	release, err := b.busy.Hold(id)
	if err != nil {
		return err
	}
	defer release()
	if err := b.remove(ctx); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.boxes, id)
	return nil
}

// Run stops every sandbox while the policies let anything through, and those that nobody has
// joined since their stream broke or their stop failed.
func (f *fleet) Run(ctx context.Context) {
	for ticks, grace := time.Tick(roundEvery), strayGrace; grace > 0; {
		select {
		case <-ticks:
		case <-ctx.Done():
			// In the last round, nobody is about to join any.
			grace = 0
		}
		round, cancel := context.WithTimeout(context.WithoutCancel(ctx), launcher.JoinPatience)
		err := cmp.Or(f.stopIfOpen(round), f.stopStrays(round, grace))
		if cancel(); err != nil {
			slog.Warn("Cannot look after the sandboxes", "error", err)
		}
	}
}

func (f *fleet) stopIfOpen(ctx context.Context) error {
	why := f.checkPolicies(ctx)
	if !errors.Is(why, errOpen) {
		return why
	}
	pods, err := f.pods.List(ctx, f.ours())
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		if isLiveSandbox(&pod) {
			slog.Error("Stopping a sandbox", "sandbox", pod.Labels[idLabel], "reason", why)
			err = errors.Join(err, f.dismiss(ctx, &pod))
		}
	}
	return err
}

func (f *fleet) stopStrays(ctx context.Context, grace time.Duration) (first error) {
	f.mu.Lock()
	boxes := slices.Collect(maps.Values(f.boxes))
	f.mu.Unlock()
	for _, b := range boxes {
		first = cmp.Or(first, b.stopStray(ctx, grace))
	}
	return first
}
