// Package dockertest helps tests that need a real Docker engine. [Client] calls it,
// [Left] lists what an instance has in it, [Bystander] gives it something that is
// not the playground's, and a [Proxy] makes it go away and come back.
package dockertest

import (
	"context"
	"crypto/rand"
	"testing"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/volume"
	"github.com/docker/docker/client"

	"controlplane.example/playground/backend/runtime/docker/confine"
	"controlplane.example/playground/backend/testbed"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Client returns a client of the engine that tests may use.
func Client(t testing.TB) *client.Client {
	t.Helper()
	c, err := client.NewClientWithOpts(client.WithHost(testbed.NeedDocker(t)), client.WithAPIVersionNegotiation())
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// Left returns the names of an instance's containers and volumes.
func Left(t testing.TB, c *client.Client, instance string) (names []string) {
	t.Helper()
	ours := filters.NewArgs(filters.Arg("label", confine.InstanceLabel+"="+instance))
	containers, err := c.ContainerList(t.Context(), container.ListOptions{All: true, Filters: ours})
	must(t, err)
	for _, found := range containers {
		names = append(names, found.Names...)
	}
	volumes, err := c.VolumeList(t.Context(), volume.ListOptions{Filters: ours})
	must(t, err)
	for _, found := range volumes.Volumes {
		names = append(names, found.Name)
	}
	return names
}

// Bystander runs a container, and makes a volume that nothing uses, both named as
// the playground's are. The test fails unless both are there when it ends.
func Bystander(t testing.TB, c *client.Client) {
	t.Helper()
	name := "playground-bystander-" + rand.Text()
	_, err := c.VolumeCreate(t.Context(), volume.CreateOptions{Name: name})
	must(t, err)
	t.Cleanup(func() {
		if err := c.VolumeRemove(context.Background(), name, false); err != nil {
			t.Errorf("the bystander's volume: %v", err)
		}
	})
	_, err = c.ContainerCreate(t.Context(), &container.Config{Image: "busybox", Cmd: []string{"sleep", "3600"}},
		&container.HostConfig{NetworkMode: "none"}, nil, nil, name)
	must(t, err)
	t.Cleanup(func() {
		if found, err := c.ContainerInspect(context.Background(), name); err != nil || !found.State.Running {
			t.Errorf("the bystander no longer runs: %v", err)
		}
		must(t, c.ContainerRemove(context.Background(), name, container.RemoveOptions{Force: true}))
	})
	must(t, c.ContainerStart(t.Context(), name, container.StartOptions{}))
}
