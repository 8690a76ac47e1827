package isolation

import (
	"context"
	"errors"
	"io"
	"maps"
	"strings"
	"sync/atomic"
	"testing"

	"controlplane.example/playground/backend/launcher"
	"controlplane.example/playground/backend/launcher/container"
	"controlplane.example/playground/backend/runtime/docker/dockertest"
	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

// small is the quickest cluster to start.
var small = &wire.Topology{EtcdMembers: 1}

func wantList(t *testing.T, fleet launcher.Fleet, wanted map[string]bool) {
	t.Helper()
	found, err := fleet.List(t.Context())
	if must(t, err); !maps.Equal(found, wanted) {
		t.Fatalf("the fleet lists %v, want %v", found, wanted)
	}
}

func TestLifecycle(t *testing.T) {
	t.Parallel()
	config := configure(t)
	const id, birth = "ada", `ps -o lstart= -p 1; cat /tmp/volatile`

	// The first server loses the engine for good, as one that is killed does.
	cable, doomed := dockertest.NewProxy(t), config
	doomed.Host = cable.Host
	first := open(t, doomed).Sandbox(id)
	must(t, first.Wipe(small))
	l := sit(t, first).ready(t)
	born := l.run(t, `echo $RANDOM >/tmp/volatile; echo mine >notes; kubectl create configmap early; playground checkpoint save good; `+birth)
	cable.Cut()
	l.problem(t, "lost the sandbox")
	l.leave()

	fleet := open(t, config)
	sandbox := fleet.Sandbox(id)
	wantList(t, fleet, map[string]bool{id: true})
	wantList(t, open(t, configure(t)), map[string]bool{})
	l = sit(t, sandbox).ready(t)
	if now := l.run(t, birth); !strings.HasSuffix(born, now) {
		t.Fatalf("the sandbox was not joined: it was\n%s\nand is\n%s", born, now)
	}

	t.Log("Sleep, with every process frozen, and wake")
	l.run(t, `kubectl create configmap late`)
	frozen := l
	during(t, func(ctx context.Context) { _, _ = frozen.try(ctx, `kill -STOP -1`) })
	testbed.Eventually(t, func() error {
		if status := l.Status(t.Context()); status.Phase != wire.PhaseDown {
			return errors.New("the supervisor still answers")
		}
		return nil
	})
	l.leave()
	wantList(t, fleet, map[string]bool{id: false})
	l = sit(t, sandbox).ready(t)
	l.run(t, `cat notes; kubectl get configmap early late; test ! -e /tmp/volatile`, "mine")

	t.Log("Restore, on a volume that the learner has wrecked")
	const wreck = `cd /data/sandbox; mkdir -p checkpoints/trap; rm -rf lock supervisor.log home/.kube/config checkpoints/trap/*
		mkfifo lock supervisor.log home/.kube/config checkpoints/trap/checkpoint.json; chmod 0 checkpoints/good checkpoints cluster/pki home .`
	l.run(t, wreck)
	all, err := sandbox.Checkpoints()
	if must(t, err); len(all) != 2 || all[0].Name != "good" || all[0].Topology != *small {
		t.Fatalf("the checkpoints are %+v", all)
	}
	must(t, l.Restore(patiently(t), "good"))
	l.run(t, `kubectl get configmap early`)
	l.refused(t, `kubectl get configmap late`, "NotFound")

	t.Log("Reset, likewise")
	l.run(t, wreck)
	must(t, l.Reset(patiently(t), nil))
	l.run(t, `cat notes; playground checkpoint list; pgrep -c -x etcd`, "mine", "good", "\n1\n")
	l.refused(t, `kubectl get configmap early`, "NotFound")

	t.Log("Every process is killed")
	during(t, func(ctx context.Context) { _, _ = l.try(ctx, `kill -KILL -1`) })
	l.problem(t, "the supervisor ended with code 137")
	l.leave()
	wantError(t, sandbox.Restore("absent"), `there is no checkpoint "absent"`)
	must(t, fleet.Remove(t.Context(), id))
	wantList(t, fleet, map[string]bool{})
}

// broker counts the calls of the hook. Its first Serve gives up at once.
type broker struct{ served, serving, wiped atomic.Int32 }

func (b *broker) Serve(ctx context.Context, _ string, _ io.ReadWriteCloser) {
	b.serving.Add(1)
	defer b.serving.Add(-1)
	if b.served.Add(1) > 1 {
		<-ctx.Done()
	}
}

func (b *broker) Wipe(context.Context, string) error {
	b.wiped.Add(1)
	return nil
}

func TestPodsHook(t *testing.T) {
	t.Parallel()
	config, pods := configure(t), new(broker)
	config.Pods = pods
	fleet := open(t, config)
	must(t, fleet.Sandbox("ada").Wipe(small))
	_, stop, err := fleet.Sandbox("ada").Launch()
	must(t, err)
	testbed.Eventually(t, func() error {
		if pods.served.Load() < 2 {
			return errors.New("the broker is not connected again")
		}
		return nil
	})
	if _ = stop(); pods.serving.Load() != 0 {
		t.Error("the broker still serves after the stop")
	}
	if must(t, fleet.Remove(t.Context(), "ada")); pods.wiped.Load() != 2 {
		t.Errorf("a wipe and a removal wiped the pods %d times", pods.wiped.Load())
	}
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	good := configure(t)
	for why, spoil := range map[string]func(*container.Config){
		"cannot name an instance":  func(c *container.Config) { c.Instance = "a/b" },
		"512 MiB of memory":        func(c *container.Config) { c.Memory = 512 },
		"has no image absent":      func(c *container.Config) { c.Image = "absent" },
		`has no runtime "absent"`:  func(c *container.Config) { c.Runtime = "absent" },
		"no Docker engine answers": func(c *container.Config) { c.Host = "unix://" + t.TempDir() + "/absent" },
		"disk is nearly full":      func(c *container.Config) { c.Reserve = 1 << 60 },
	} {
		config := good
		spoil(&config)
		fleet, err := container.New(config)
		if err == nil {
			err = fleet.Check(t.Context())
		}
		wantError(t, err, why)
	}
	_, _, err := open(t, good).Sandbox("../ada").Launch()
	wantError(t, err, "cannot name a sandbox")

	t.Log("A sandbox that eats into the reserve is stopped, and none starts")
	good.Reserve = 1 << 60
	fleet := open(t, good)
	during(t, fleet.Run)
	sit(t, fleet.Sandbox("ada")).problem(t, "was stopped because the server's disk is nearly full")
	_, _, err = fleet.Sandbox("bob").Launch()
	wantError(t, err, "disk is nearly full")
}
