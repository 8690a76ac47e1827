package repair

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

// operator runs the commands of docs/repair.md in bash, with the terminal's variables.
type operator struct {
	*testbed.Playground
	t    *testing.T
	home string
	env  []string
}

func newOperator(t *testing.T, flags ...string) *operator {
	t.Helper()
	t.Parallel()
	o := &operator{Playground: testbed.StartOn(t, testbed.Binary, filepath.Join(t.TempDir(), "data"), flags...), t: t}
	o.home = filepath.Join(o.Dir, "sandbox", "home")
	bin := t.TempDir()
	for _, name := range []string{"playground", "kubectl", "etcdctl", "etcdutl"} {
		if err := os.Symlink(o.Binary, filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	o.env = []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + o.home, "CLUSTER=" + o.Cluster(), "PLAYGROUND_DATA=" + o.Dir}
	o.openShell()
	t.Cleanup(func() {
		if t.Failed() {
			out, _ := o.try("playground status; playground logs kube-apiserver --tail 5 | cut -c -400")
			t.Log(out)
		}
	})
	return o
}

// openShell takes the variables of a new terminal, as is needed after a reset.
func (o *operator) openShell() {
	var access wire.Access
	o.Get(o.t, "/api/access", &access)
	for name, value := range access.Etcdctl {
		o.env = append(o.env, name+"="+value)
	}
	o.Reconnect(o.t)
}

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// manual returns the nth block of commands under a heading, counting from one.
func (o *operator) manual(heading string, n int) string {
	o.t.Helper()
	text, err := os.ReadFile(filepath.Join(testbed.Root, "docs", "repair.md"))
	_, section, _ := strings.Cut(string(text), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n##")
	blocks := shellBlock.FindAllStringSubmatch(section, -1)
	if len(blocks) < n {
		o.t.Fatalf("the manual has no block %d under %q: %v", n, heading, err)
	}
	return blocks[n-1][1]
}

func (o *operator) try(script string) (string, error) {
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = o.home, o.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", script, err, out)
	}
	return string(out), err
}

func lacking(out string, wanted []string) error {
	for _, text := range wanted {
		if !strings.Contains(out, text) {
			return fmt.Errorf("no %q in:\n%.4000s", text, out)
		}
	}
	return nil
}

// do runs a script once, which must succeed and print each of wanted.
func (o *operator) do(script string, wanted ...string) string {
	o.t.Helper()
	out, err := o.try(script)
	if err == nil {
		err = lacking(out, wanted)
	}
	if err != nil {
		o.t.Fatal(err)
	}
	return out
}

// until repeats a script until it succeeds and prints each of wanted.
func (o *operator) until(script string, wanted ...string) {
	o.t.Helper()
	testbed.Eventually(o.t, func() error {
		out, err := o.try(script)
		if err != nil {
			return err
		}
		return lacking(out, wanted)
	})
}

// refused runs a script that must fail and print each of wanted.
func (o *operator) refused(script string, wanted ...string) {
	o.t.Helper()
	if out, err := o.try(script); err == nil || lacking(out, wanted) != nil {
		o.t.Fatalf("%s should fail with %q, and gave %v: %s", script, wanted, err, out)
	}
}

func (o *operator) component(name string) wire.Component {
	o.t.Helper()
	for _, c := range o.Status(o.t).Components {
		if c.Name == name {
			return c
		}
	}
	return wire.Component{}
}

func (o *operator) await(name string, wanted func(wire.Component) bool) {
	o.t.Helper()
	testbed.Eventually(o.t, func() error {
		if c := o.component(name); !wanted(c) {
			return fmt.Errorf("%s is %+v", name, c)
		}
		return nil
	})
}

func (o *operator) awaitState(name, state string) {
	o.t.Helper()
	o.await(name, func(c wire.Component) bool { return c.State == state })
}

// restarting runs a script, and waits until each component is ready in a new process.
func (o *operator) restarting(script string, names ...string) {
	o.t.Helper()
	before := map[string]int{}
	for _, name := range names {
		before[name] = o.component(name).PID
	}
	o.do(script)
	for name, pid := range before {
		o.await(name, func(c wire.Component) bool { return c.Ready && c.PID != pid })
	}
}

// awaitWork waits until all is healthy and the Deployment web reaches a new size.
func (o *operator) awaitWork(replicas int32) {
	o.t.Helper()
	o.until(fmt.Sprintf("kubectl apply -f - <<'EOF'\n%sEOF", strings.Replace(testbed.WebApp, "replicas: 3", fmt.Sprint("replicas: ", replicas), 1)))
	o.AwaitReplicas(o.t, "default", replicas)
	o.until("playground status", "The cluster is ready.")
	o.awaitPictured(int(replicas))
}

// awaitPictured waits until the picture has this many pods on workers.
func (o *operator) awaitPictured(wanted int) {
	o.t.Helper()
	testbed.Eventually(o.t, func() error {
		pods := 0
		for _, node := range o.Status(o.t).Nodes {
			if strings.HasPrefix(node.Name, "node-") {
				pods += node.Pods
			}
		}
		if pods != wanted {
			return fmt.Errorf("the picture has %d pods on workers, not %d", pods, wanted)
		}
		return nil
	})
}
