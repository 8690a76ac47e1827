package docker_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/docker"
	"controlplane.example/playground/backend/runtime/docker/dockertest"
	"controlplane.example/playground/backend/testbed"
)

func TestCloseRemovesOnlyItsOwn(t *testing.T) {
	client := dockertest.Client(t)
	dockertest.Bystander(t, client)
	config := newConfig(t, client.DaemonHost())
	engine := open(t, config)
	_, ours := idlePod(t, engine)
	_, theirs := idlePod(t, open(t, newConfig(t, config.Host)))
	prints(t, theirs, "echo theirs > /data/file", "")
	prints(t, ours, "ls /data", "")
	if left := dockertest.Left(t, client, config.Instance); len(left) != 5 {
		t.Errorf("want two containers and three volumes, got %v", left)
	}

	must(t, engine.Close())
	must(t, none(dockertest.Left(t, client, config.Instance)))
	if code := ours.Wait().Code; code != 137 {
		t.Errorf("the container ended with %d", code)
	}
	_, err := engine.Node("node-1").RunSandbox(t.Context(), podSpec())
	wantError(t, err, "closed")
	prints(t, theirs, "cat /data/file", "theirs\n")
}

// crash leaves in the engine a pod whose store holds a file.
func crash(t *testing.T, config docker.Config) {
	proxy := dockertest.NewProxy(t)
	config.Host = proxy.Host
	engine := open(t, config)
	_, c := idlePod(t, engine)
	prints(t, c, "cd /data; echo kept > file; ln file hard; touch $(printf %0150d 1); chmod 750 .", "")
	proxy.Cut()
	wantError(t, engine.Close(), "no Docker engine answers")
}

func TestStartAfterACrashKeepsTheStores(t *testing.T) {
	client := dockertest.Client(t)
	config := newConfig(t, client.DaemonHost())
	crash(t, config)
	before := dockertest.Left(t, client, config.Instance)

	_, c := idlePod(t, open(t, config))
	prints(t, c, "cd /data; cat file; stat -c %h hard; stat -c %a .; ls | wc -l", "kept\n2\n750\n3\n")
	for _, name := range dockertest.Left(t, client, config.Instance) {
		if slices.Contains(before, name) && !strings.HasSuffix(name, "-disk") {
			t.Errorf("%s was not swept", name)
		}
	}
}

func TestSweepArchivesNothing(t *testing.T) {
	client := dockertest.Client(t)
	dockertest.Bystander(t, client)
	config := newConfig(t, client.DaemonHost())
	crash(t, config)
	must(t, docker.Sweep(t.Context(), config))
	must(t, none(dockertest.Left(t, client, config.Instance)))
	if archives, err := os.ReadDir(config.ArchiveDir); len(archives) > 0 || err != nil {
		t.Errorf("the archives are %v, %v", archives, err)
	}
}

func TestDamagedArchiveIsReportedAndKept(t *testing.T) {
	config := newConfig(t, testbed.NeedDocker(t))
	archive, content := filepath.Join(config.ArchiveDir, "disk.tar"), strings.Repeat("not a tar file ", 100)
	must(t, os.WriteFile(archive, []byte(content), 0o600))
	engine := open(t, config)
	_, err := engine.Node("node-1").RunSandbox(t.Context(), podSpec(runtime.Volume{Name: "data", Store: "disk"}))
	wantError(t, err, "store disk")
	wantError(t, engine.RemoveStore(t.Context(), "../disk"), "not a DNS label")
	must(t, engine.Close())
	if kept, err := os.ReadFile(archive); string(kept) != content {
		t.Errorf("the archive was changed: %v", err)
	}
}

func TestEngineGoesAwayAndReturns(t *testing.T) {
	client, proxy := dockertest.Client(t), dockertest.NewProxy(t)
	config := newConfig(t, proxy.Host)
	engine := open(t, config)
	node := engine.Node("node-1")
	sandbox, c := idlePod(t, engine)
	abandoned, stopped := idlePod(t, engine)
	prints(t, c, "echo kept > /data/file", "")

	proxy.Cut()
	testbed.Eventually(t, func() error {
		if _, err := node.Relist(t.Context()); err == nil || !strings.Contains(err.Error(), "no Docker engine answers at "+proxy.Host) {
			return fmt.Errorf("the relist gives %w", err)
		}
		return nil
	})
	if _, err := node.RunSandbox(t.Context(), podSpec()); err == nil {
		t.Error("a sandbox ran with no engine")
	}
	stopped.Stop(t.Context(), time.Millisecond)
	if code := stopped.Wait().Code; code != 137 {
		t.Errorf("the stopped container ended with %d", code)
	}
	if abandoned.Remove(t.Context()) == nil {
		t.Error("a removal succeeded with no engine")
	}

	proxy.Restore()
	if code := c.Wait().Code; code != 137 {
		t.Errorf("the container ended with %d", code)
	}
	testbed.Eventually(t, func() error {
		ids, err := node.Relist(t.Context())
		return errors.Join(err, none(ids))
	})
	_, err := sandbox.CreateContainer(t.Context(), runtime.ContainerSpec{Image: "busybox"})
	wantError(t, err, "sandbox has stopped")
	must(t, sandbox.Remove(t.Context()))
	testbed.Eventually(t, func() error {
		return none(slices.DeleteFunc(dockertest.Left(t, client, config.Instance), func(name string) bool { return strings.HasSuffix(name, "-disk") }))
	})
	_, c = idlePod(t, engine)
	prints(t, c, "cat /data/file", "kept\n")
}

func TestEngineIsDownAtFirst(t *testing.T) {
	proxy := dockertest.NewProxy(t)
	proxy.Cut()
	node := open(t, newConfig(t, proxy.Host)).Node("node-1")
	_, err := node.RunSandbox(t.Context(), podSpec())
	wantError(t, err, "no Docker engine answers")
	proxy.Restore()
	testbed.Eventually(t, func() error {
		_, err := node.RunSandbox(t.Context(), podSpec())
		return err
	})
	if version := node.Info().Version; version == "unknown" {
		t.Errorf("the version is %s", version)
	}
}

func TestContainersAreCapped(t *testing.T) {
	sandbox, first := idlePod(t, open(t, newConfig(t, testbed.NeedDocker(t))))
	spec := runtime.ContainerSpec{Image: "busybox"}
	for range docker.MaxContainers - 1 {
		_, err := sandbox.CreateContainer(t.Context(), spec)
		must(t, err)
	}
	_, err := sandbox.CreateContainer(t.Context(), spec)
	wantError(t, err, "at most 100 containers")
	first.Stop(t.Context(), 0)
	_, err = sandbox.CreateContainer(t.Context(), spec)
	must(t, err)
}

func TestVolumeNestedInAProjectedOne(t *testing.T) {
	sandbox, err := open(t, newConfig(t, testbed.NeedDocker(t))).Node("node-1").RunSandbox(t.Context(),
		podSpec(runtime.Volume{Name: "config", Projected: true}, runtime.Volume{Name: "scratch"}))
	must(t, err)
	c := start(t, sandbox, runtime.ContainerSpec{
		Image: "busybox", Command: []string{"sleep", "3600"},
		Mounts: []runtime.Mount{{Volume: "scratch", Path: "/etc/app/var/cache"}, {Volume: "config", Path: "/etc/app/"}},
	})
	must(t, sandbox.WriteVolume(t.Context(), "config", map[string]runtime.File{"key": {Data: []byte("value"), Mode: 0o644}}))
	prints(t, c, "cp /etc/app/key /etc/app/var/cache/ && cat /etc/app/var/cache/key", "value")
}

func TestSubPathFollowsNoLinkOutOfItsVolume(t *testing.T) {
	sandbox, planter := idlePod(t, open(t, newConfig(t, testbed.NeedDocker(t))))
	prints(t, planter, "ln -s / /scratch/absolute; ln -s ../.. /scratch/relative", "")
	for _, subPath := range []string{"absolute", "relative", "relative/new"} {
		_, err := sandbox.CreateContainer(t.Context(), runtime.ContainerSpec{Image: "busybox", Mounts: []runtime.Mount{{Volume: "scratch", Path: "/data", SubPath: subPath}}})
		wantError(t, err, "subPath")
	}
}

// The kernel's own account shows that the engine applied what it was asked.
func TestContainerIsConfined(t *testing.T) {
	spec := podSpec()
	spec.ShareProcesses = true
	sandbox, err := open(t, newConfig(t, testbed.NeedDocker(t))).Node("node-1").RunSandbox(t.Context(), spec)
	must(t, err)
	c := start(t, sandbox, runtime.ContainerSpec{Image: "busybox", Command: []string{"sleep", "3600"}, Resources: runtime.Resources{MemoryLimit: 64 << 20}})
	prints(t, c, "grep -E 'CapBnd|NoNewPrivs' /proc/self/status", "CapBnd:\t00000000a80425fb\nNoNewPrivs:\t1\n")
	prints(t, c, "cd /sys/fs/cgroup; cat memory.max pids.max 2>/dev/null || cat memory/memory.limit_in_bytes pids/pids.max", "67108864\n1024\n")
	prints(t, c, "ip route | xargs; test -e /dev/net/tun || echo no device", "default dev eth0 scope link\nno device\n")
	prints(t, c, "cat /proc/1/comm; ls /proc/1/root/own 2>&1 | grep -o 'Permission denied'", "pause\nPermission denied\n")
}
