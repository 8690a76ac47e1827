package broker

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/docker/dockertest"
	"controlplane.example/playground/backend/testbed"
)

func TestOnDockerTheLimitsAreReal(t *testing.T) {
	t.Parallel()
	limits, instance, dir, ctx := DefaultLimits, "test-"+rand.Text(), t.TempDir(), t.Context()
	limits.Disk = 4 << 20
	engine := dockertest.Client(t)
	host, err := Docker(testbed.NeedDocker(t), instance, dir, limits)
	must(t, err)
	b, err := New(host, limits, DefaultImages)
	must(t, err)
	t.Cleanup(func() { must(t, b.Wipe(context.Background(), "one")) })
	// An old engine refuses to measure for two callers at once.
	measure := func() { eventually(t, func() error { return b.Measure(ctx) }) }

	one := newTenant(t, b, "one")
	kept, keeper := one.withStore("disk")
	writer := one.start(one.pod(runtime.Volume{Name: "scratch"}), idle(runtime.Mount{Volume: "scratch", Path: "/scratch"}))
	found, err := engine.ContainerInspect(ctx, writer.ID())
	must(t, err)
	if h := found.HostConfig; h.Memory != usualMemory || h.CPUQuota*1000/h.CPUPeriod != usualMilliCPU || *h.PidsLimit != maxProcesses || !h.IpcMode.IsPrivate() {
		t.Errorf("the container has %+v", h)
	}
	one.prints(keeper, "(head -c 5000000 /dev/zero > /data/a; true) 2>/dev/null; wc -c < /data/a", "4194304\n")

	// Neither the layer nor the volume is over the limit alone.
	one.prints(writer, "head -c 3000000 /dev/zero | tee /scratch/file > /file", "")
	measure()
	wantError(t, errors.New(writer.Wait().Message), "went over the 4 MiB of disk")
	one.awaitAlive(kept.ID())

	one.prints(keeper, "cp /data/a /data/b", "")
	measure()
	wantError(t, errors.New(keeper.Wait().Message), "delete a claim")
	must(t, one.Close())
	if archives, _ := os.ReadDir(filepath.Join(dir, "one")); len(archives) > 0 || len(dockertest.Left(t, engine, instance+"/one")) != 1 {
		t.Errorf("a store that is too large must stay a volume, and the archives are %v", archives)
	}

	// A killed server leaves a pod, and no session for it.
	killed, err := host.Open(ctx, "one")
	must(t, err)
	defer killed.Close()
	_, err = killed.Node("node-1").RunSandbox(ctx, podSpec())
	must(t, err)
	if measure(); len(dockertest.Left(t, engine, instance+"/one")) != 1 {
		t.Error("a pod with no session was not cleared away")
	}

	must(t, b.Wipe(ctx, "one"))
	if left := dockertest.Left(t, engine, instance+"/one"); len(left) > 0 {
		t.Errorf("left after the wipe: %q", left)
	}
}
