package runtimetest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"controlplane.example/playground/backend/demo"
	"controlplane.example/playground/backend/runtime"
)

func images(f *fixture) {
	if info := f.node.Info(); info.Name == "" || info.Version == "" {
		f.Errorf("incomplete info: %+v", info)
	}
	busybox := f.image("busybox")
	if busybox.ID == "" || busybox.ID == f.image("nginx").ID || busybox.Size <= 0 || busybox.User != "" {
		f.Errorf("implausible image: %+v", busybox)
	}
	f.equal("ID under the full name", f.image("docker.io/library/busybox:latest").ID, busybox.ID)
	if image, err := f.node.Image(f.ctx, "nginx:1.91"); image != nil || err != nil {
		f.Errorf("an image that was never pulled: got %+v, %v", image, err)
	}
	if f.node.PullImage(f.ctx, "Not An Image", func(int64, int64) {}) == nil {
		f.Error("pulled a malformed name")
	}
	must(f.T, f.node.PullImage(f.ctx, demo.Image, func(int64, int64) {}))
	if image, err := f.node.Image(f.ctx, demo.Image+":v9"); image != nil || err != nil {
		f.Errorf("another tag of the demo app is %v (%v)", image, err)
	}
	f.contains("the pull of that tag", fmt.Sprint(f.node.PullImage(f.ctx, demo.Image+":v9", nil)), "not found")
}

func relist(f *fixture) {
	p := f.pod(runtime.SandboxSpec{})
	listed := func(node runtime.Runtime) bool {
		ids, err := node.Relist(f.ctx)
		must(f.T, err)
		return slices.Contains(ids, p.ID())
	}
	f.equal("listed on its node", listed(f.node), true)
	f.equal("listed on another node", listed(f.engine.Node("node-2")), false)
	p.remove()
	f.equal("listed after its removal", listed(f.node), false)
}

func exitAndOutput(f *fixture) {
	p := f.pod(runtime.SandboxSpec{})
	c := p.start(shell("echo out; echo err >&2; exit 3"))
	exit := c.exit()
	f.equal("code", exit.Code, 3)
	f.equal("OOMKilled", exit.OOMKilled, false)
	f.equal("a second Wait", c.exit(), exit)
	if time.Since(exit.At).Abs() > patience {
		f.Errorf("exited at %s", exit.At)
	}
	f.contains("output", c.output.String(), "out\n")
	f.contains("output", c.output.String(), "err\n")
	c.Stop(f.ctx, time.Hour)
	must(f.T, c.Remove(f.ctx))
	p.containers = nil

	f.equal("lines written when Wait returns", strings.Count(p.run(shell("seq 1 20000")), "\n"), 20000)
	f.equal("output with no stdin", p.run(shell("cat; echo done")), "done\n")

	unstarted, err := p.create(idle())
	must(f.T, err)
	if unstarted.ID() == "" || unstarted.ID() == c.ID() {
		f.Errorf("the IDs are %q and %q", c.ID(), unstarted.ID())
	}
	must(f.T, unstarted.Remove(f.ctx))
}

func environment(f *fixture) {
	p := f.pod(runtime.SandboxSpec{})
	const script, want = `echo "$GREETING"; pwd; hostname`, "a=b c\n/made/here\nweb-0\n"
	spec := shell(script + "; sleep 3600")
	spec.Env, spec.WorkingDir = []string{"GREETING=a=b c"}, "/made/here"
	c := p.start(spec)
	f.await(c.output, want)
	c.prints(script, want)

	c.prints("echo mine > /tmp/file", "")
	f.equal("another container's view", p.run(shell("test -e /tmp/file || echo absent")), "absent\n")
}

func commandAndArgs(f *fixture) {
	p := f.pod(runtime.SandboxSpec{})
	f.equal("args alone", p.run(runtime.ContainerSpec{Image: "busybox", Args: []string{"echo", "args"}}), "args\n")
	f.equal("command alone", p.run(runtime.ContainerSpec{Image: "nginx", Command: []string{"echo", "command"}}), "command\n")
	f.equal("both", p.run(runtime.ContainerSpec{Image: "busybox", Command: []string{"echo", "a"}, Args: []string{"b"}}), "a b\n")
	f.equal("neither", p.run(runtime.ContainerSpec{Image: "busybox"}), "")
	f.equal("args after the image's entrypoint", p.start(runtime.ContainerSpec{Image: demo.Image, Args: []string{"crash", "--code=7"}}).exit().Code, 7)
}

// A runtime may notice at any of three steps.
func missingProgram(f *fixture) {
	c, err := f.pod(runtime.SandboxSpec{}).create(runtime.ContainerSpec{Image: "busybox", Command: []string{"no-such-program"}})
	if err == nil {
		if err = c.Start(f.ctx); err == nil && c.exit().Code != 0 {
			err = fmt.Errorf("%s", c.output)
		}
		must(f.T, c.Remove(f.ctx))
	}
	f.contains("error", fmt.Sprint(err), "no-such-program")
}

func stop(f *fixture) {
	p := f.pod(runtime.SandboxSpec{})
	ready := func(trap string) *container {
		c := p.start(shell("trap '" + trap + "' TERM; echo ready; while true; do sleep 0.05; done"))
		f.await(c.output, "ready")
		return c
	}
	polite := ready("echo bye; exit 5")
	polite.Stop(f.ctx, time.Hour)
	f.equal("code after SIGTERM", polite.exit().Code, 5)
	f.contains("output", polite.output.String(), "bye\n")

	const grace = 300 * time.Millisecond
	stubborn, began := ready(""), time.Now()
	stubborn.Stop(f.ctx, grace)
	f.equal("had its grace", time.Since(began) >= grace, true)
	f.equal("code after the grace period", stubborn.exit().Code, 137)
	f.equal("OOMKilled", stubborn.exit().OOMKilled, false)

	ended, cancel := context.WithCancel(f.ctx)
	cancel()
	stubborn = ready("")
	stubborn.Stop(ended, time.Hour)
	f.equal("code when the context ends", stubborn.exit().Code, 137)

	nginx := p.start(runtime.ContainerSpec{Image: "nginx"})
	p.get(peerIP, 80)
	nginx.Stop(f.ctx, time.Hour)
	f.equal("nginx's code", nginx.exit().Code, 0)
}

func user(f *fixture) {
	p := f.pod(runtime.SandboxSpec{})
	f.equal("default user", p.run(shell("id -u")), "0\n")
	spec := idle()
	spec.Security = runtime.Security{User: new(int64(1000)), Group: new(int64(3000)), SupplementalGroups: []int64{4000}}
	c := p.start(spec)
	c.prints("id -u; id -g", "1000\n3000\n")
	_, groups := c.try("id -G")
	f.contains("groups", groups, "4000")
	c.fails("touch /etc/file", "permission denied")

	spec = shell("id -u; id -g")
	spec.Security.Group = new(int64(3000))
	f.equal("a group alone", p.run(spec), "0\n3000\n")
}

func readOnlyRoot(f *fixture) {
	spec := idle(runtime.Mount{Volume: "scratch", Path: "/scratch"})
	spec.Security.ReadOnlyRoot = true
	c := f.pod(runtime.SandboxSpec{Volumes: []runtime.Volume{{Name: "scratch"}}}).start(spec)
	c.fails("touch /tmp/file", "read-only file system")
	c.prints("touch /scratch/file", "")
}

func capabilities(f *fixture) {
	p := f.pod(runtime.SandboxSpec{})
	const chown = "touch /tmp/file && chown 1000 /tmp/file"
	spec := idle()
	spec.Security.DropCapabilities = []string{"ALL"}
	p.start(spec).fails(chown, "operation not permitted")
	spec.Security.KeepCapabilities = []string{"CHOWN"}
	p.start(spec).prints(chown, "")
}

func processNamespaces(f *fixture) {
	sees := func(p *pod, target bool) bool {
		first := p.start(runtime.ContainerSpec{Image: "busybox", Command: []string{"sleep", "4321"}})
		spec := shell("ps")
		if target {
			spec.Target = first.ID()
		}
		defer p.remove()
		return strings.Contains(p.run(spec), "sleep 4321")
	}
	f.equal("visible by default", sees(f.pod(runtime.SandboxSpec{}), false), false)
	f.equal("visible as a target", sees(f.pod(runtime.SandboxSpec{}), true), true)
	f.equal("visible when shared", sees(f.pod(runtime.SandboxSpec{ShareProcesses: true}), false), true)
}

func outOfMemory(f *fixture) {
	exit := f.pod(runtime.SandboxSpec{}).start(runtime.ContainerSpec{
		Image: demo.Image, Args: []string{"hog", "--memory=128Mi", "--every=10ms"},
		Resources: runtime.Resources{MemoryLimit: 32 << 20},
	}).exit()
	f.equal("code", exit.Code, 137)
	f.equal("OOMKilled", exit.OOMKilled, true)
}

func terminationMessage(f *fixture) {
	p := f.pod(runtime.SandboxSpec{})
	message := func(path, script string) string {
		spec := shell(script)
		spec.TerminationMessagePath = path
		spec.Security = runtime.Security{User: new(int64(1000)), ReadOnlyRoot: true}
		return p.start(spec).exit().Message
	}
	f.equal("message", message("/dev/termination-log", "echo last words > /dev/termination-log; exit 1"), "last words\n")
	f.equal("no message", message("/dev/termination-log", "exit 1"), "")
	long := message("/tmp/message", "seq 1 2000 > /tmp/message")
	f.equal("length of a long message", len(long), 4096)
	f.equal("its end is kept", strings.HasSuffix(long, "\n2000\n"), true)
}

func usage(f *fixture) {
	c := f.pod(runtime.SandboxSpec{}).start(runtime.ContainerSpec{Image: demo.Image, Args: []string{"hog", "--memory=48Mi", "--every=1ms"}})
	f.await(c.output, "holding 48Mi")
	f.eventually(func() error {
		used, err := c.Usage(f.ctx)
		if err == nil && (used.Memory < 48<<20 || used.Memory > 96<<20 || used.CPU <= 0) {
			return fmt.Errorf("uses %+v", used)
		}
		return err
	})
}
