package cri

import (
	"context"
	"errors"
	"slices"
	"time"

	"controlplane.example/playground/backend/runtime"
)

// sandbox leaves Dial and WriteVolume alone, as a kubelet needs no runtime for those.
type sandbox struct {
	runtime.Sandbox
	service *Service
	listed  Pod
	// containers belongs to the service's lock.
	containers []*container
}

func (s *sandbox) CreateContainer(ctx context.Context, spec runtime.ContainerSpec) (runtime.Container, error) {
	if _, err := s.service.ask(ctx); err != nil {
		return nil, err
	}
	made, err := s.Sandbox.CreateContainer(ctx, spec)
	if err != nil {
		return nil, err
	}
	added := &container{made, s.service, s, Container{ID: made.ID(), Name: spec.Name, Image: spec.Image, State: "Created", Created: time.Now()}}
	s.service.change(func() { s.containers = append(s.containers, added) })
	return added, nil
}

func (s *sandbox) Remove(context.Context) error {
	defer s.service.change(func() { s.service.sandboxes = without(s.service.sandboxes, s) })
	return s.service.remove(s.Sandbox.Remove)
}

func without[T comparable](list []T, gone T) []T {
	return slices.DeleteFunc(list, func(item T) bool { return item == gone })
}

type container struct {
	runtime.Container
	service *Service
	sandbox *sandbox
	// listed belongs to the service's lock.
	listed Container
}

func (c *container) Start(ctx context.Context) error {
	_, err := c.service.ask(ctx)
	if err == nil {
		err = c.Container.Start(ctx)
	}
	if err == nil {
		c.service.change(func() { c.listed.State = "Running" })
	}
	return err
}

func (c *container) Wait() runtime.Exit {
	exit := c.Container.Wait()
	c.service.change(func() { c.listed.State, c.listed.ExitCode = "Exited", exit.Code })
	c.service.insist()
	return exit
}

func (c *container) Stop(ctx context.Context, grace time.Duration) {
	if c.service.insist(); errors.Is(context.Cause(c.service.life), ErrPowerCut) {
		grace = 0
	}
	c.Container.Stop(ctx, grace)
}

func (c *container) Exec(ctx context.Context, command []string, streams runtime.Streams) (int, error) {
	if _, err := c.service.ask(ctx); err != nil {
		return 0, err
	}
	return c.Container.Exec(ctx, command, streams)
}

func (c *container) Attach(ctx context.Context, streams runtime.Streams) error {
	if _, err := c.service.ask(ctx); err != nil {
		return err
	}
	return c.Container.Attach(ctx, streams)
}

func (c *container) Remove(context.Context) error {
	defer c.service.change(func() { c.sandbox.containers = without(c.sandbox.containers, c) })
	return c.service.remove(c.Container.Remove)
}
