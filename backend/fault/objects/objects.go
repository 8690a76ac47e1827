// Package objects holds the faults that are nothing but objects in the API: a webhook,
// a flooding client and a dead APIService. The learner can find each with kubectl, and
// repair it by deleting it.
package objects

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"controlplane.example/playground/backend/fault"
	"controlplane.example/playground/backend/wire"
)

// Namespace holds the faults' own objects. It stays when they are healed, since
// deleting a namespace needs a healthy cluster.
const Namespace = "playground-faults"

// requestTimeout outlasts the 7 s in which etcd gives up on a write.
const requestTimeout = 10 * time.Second

// Cluster is an API server, reached with every right.
type Cluster struct {
	config  *rest.Config
	api     kubernetes.Interface
	dynamic dynamic.Interface
}

// New connects to nothing yet.
func New(config *rest.Config) (*Cluster, error) {
	c := &Cluster{config: config}
	bounded := rest.CopyConfig(config)
	bounded.Timeout = requestTimeout
	var err error
	if c.api, err = kubernetes.NewForConfig(bounded); err == nil {
		c.dynamic, err = dynamic.NewForConfig(bounded)
	}
	return c, err
}

// Faults leaves each definition's Layer and Targets to the caller.
func (c *Cluster) Faults() []fault.Definition {
	definitions := []fault.Definition{c.webhook(), c.flood(), c.deadAPIService()}
	for at := range definitions {
		d := &definitions[at]
		d.Lasting, d.Stage, d.Prepare = true, fault.NeedsAPI, c.prepare
	}
	return definitions
}

// prepare also shows that the API server takes writes.
func (c *Cluster) prepare(ctx context.Context, _ *wire.Fault) error {
	_, err := c.api.CoreV1().Namespaces().Create(ctx, &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Namespace}}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("it needs an API server that takes writes: %w", err)
	}
	return nil
}

type deleter interface {
	Delete(context.Context, string, metav1.DeleteOptions) error
}

// remove deletes the objects of one name that exist, in order.
func remove(ctx context.Context, name string, kinds ...deleter) error {
	for _, kind := range kinds {
		if err := ignoreMissing(kind.Delete(ctx, name, metav1.DeleteOptions{})); err != nil {
			return err
		}
	}
	return nil
}

func ignoreMissing(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func missing[T any](_ T, err error) bool { return apierrors.IsNotFound(err) }

type creator[T any] interface {
	Create(context.Context, *T, metav1.CreateOptions) (*T, error)
}

// creating returns a step of [each].
func creating[T any](kind creator[T], object *T) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := kind.Create(ctx, object, metav1.CreateOptions{})
		return err
	}
}

func each(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}
