package e2e

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

// parents maps each live process to its parent.
func parents(t *testing.T) map[int]int {
	t.Helper()
	out, err := exec.Command(testbed.Need(t, "ps"), "-A", "-o", "pid=,ppid=,stat=").Output()
	if err != nil {
		t.Fatal(err)
	}
	all := map[int]int{}
	for line := range strings.Lines(string(out)) {
		var pid, parent int
		var state string
		if _, err := fmt.Sscan(line, &pid, &parent, &state); err == nil && state[0] != 'Z' {
			all[pid] = parent
		}
	}
	return all
}

func descendants(all map[int]int, root int) (pids []int) {
	for pid, parent := range all {
		if parent == root {
			pids = append(append(pids, pid), descendants(all, pid)...)
		}
	}
	return pids
}

func awaitGone(t *testing.T, pids []int) {
	t.Helper()
	testbed.Eventually(t, func() error {
		alive := parents(t)
		for _, pid := range pids {
			if _, ok := alive[pid]; ok {
				return fmt.Errorf("process %d is left", pid)
			}
		}
		return nil
	})
}

func component(t *testing.T, p *testbed.Playground, name string) wire.Component {
	t.Helper()
	for _, c := range p.Status(t).Components {
		if c.Name == name {
			return c
		}
	}
	return wire.Component{}
}

func signal(t *testing.T, pid int, signal syscall.Signal) {
	t.Helper()
	if pid <= 1 {
		t.Fatalf("%d is no process of the playground", pid)
	}
	if err := syscall.Kill(pid, signal); err != nil {
		t.Fatal(err)
	}
}

func editFile(t *testing.T, file, old, replacement string) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil || !strings.Contains(string(text), old) {
		t.Fatalf("%s has no %q: %v", file, old, err)
	}
	if err := os.WriteFile(file, []byte(strings.Replace(string(text), old, replacement, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
}

// checkSurvivesKill kills a playground under writes, and starts it again with the
// API server's port taken.
func checkSurvivesKill(t *testing.T, p *testbed.Playground) {
	p.Apply(t, "default", testbed.WebApp)
	p.AwaitReplicas(t, "default", 3)
	p.Run(t, "kubectl", "config", "set-context", "mine", "--cluster=playground", "--user=kubernetes-admin")
	editFile(t, filepath.Join(p.Cluster(), "cp-1", "manifests", "kube-scheduler.yaml"), "kind: Pod\n", "kind: Pod # mine\n")
	job, _ := strconv.Atoi(testbed.TypeIn(t, p.Socket(t, "/api/terminal"), "nohup sleep 600 & echo job=$!.", `job=(\d+)\.`)[1])
	children := descendants(parents(t), p.PID())
	if len(children) < 9 || !slices.Contains(children, job) {
		t.Fatalf("want a supervisor, six components, a shell and its job %d; got %v", job, children)
	}

	signal(t, component(t, p, "kube-scheduler").PID, syscall.SIGSTOP)
	acknowledged := make(chan string, 100000)
	go func() {
		defer close(acknowledged)
		for range cap(acknowledged) {
			created, err := p.Client.CoreV1().ConfigMaps("default").Create(t.Context(), &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "kept-"}}, metav1.CreateOptions{})
			if err != nil {
				return
			}
			acknowledged <- created.Name
		}
	}()
	testbed.Eventually(t, func() error {
		if len(acknowledged) < 30 {
			return fmt.Errorf("%d writes", len(acknowledged))
		}
		return nil
	})
	p.Kill()
	awaitGone(t, children)

	old, _ := url.Parse(p.Config.Host)
	squatter, err := net.Listen("tcp", old.Host)
	if err != nil {
		t.Fatal(err)
	}
	defer squatter.Close()
	again := testbed.StartOn(t, p.Binary, p.Dir)
	kept := again.Run(t, "kubectl", "--context=mine", "get", "configmaps", "-o", "name")
	for name := range acknowledged {
		mustContain(t, kept, name)
	}
	manifest, _ := os.ReadFile(filepath.Join(p.Cluster(), "cp-1", "manifests", "kube-scheduler.yaml"))
	mustContain(t, string(manifest), "# mine")
	again.Run(t, "kubectl", "scale", "deployment", "web", "--replicas=4")
	again.AwaitReplicas(t, "default", 4)
}

func TestKilledServerLeavesNoProcessAndLosesNoWrite(t *testing.T) {
	t.Parallel()
	checkSurvivesKill(t, testbed.Start(t))
}

func TestComponentsAreSupervised(t *testing.T) {
	t.Parallel()
	p := testbed.Start(t)
	member := component(t, p, "etcd-2")
	signal(t, member.PID, syscall.SIGKILL)
	testbed.Eventually(t, func() error {
		if now := component(t, p, "etcd-2"); !now.Ready || now.Restarts != 1 || now.PID == member.PID {
			return fmt.Errorf("%+v", now)
		}
		return nil
	})

	manifest := filepath.Join(p.Cluster(), "cp-1", "manifests", "kube-apiserver.yaml")
	editFile(t, manifest, "--allow-privileged", "--allow-typo")
	testbed.Eventually(t, func() error {
		if now := component(t, p, "kube-apiserver"); now.State != "CrashLoopBackOff" {
			return fmt.Errorf("%+v", now)
		}
		return nil
	})
	mustContain(t, p.Run(t, "status"), "degraded: kube-apiserver is not ready")
	// The next try may just have begun, and its log is empty until it fails.
	testbed.Eventually(t, func() error {
		if log := p.Run(t, "logs", "kube-apiserver"); !strings.Contains(log, "unknown flag: --allow-typo") {
			return fmt.Errorf("the log is %q", log)
		}
		return nil
	})
	mustContain(t, p.Run(t, "trace", "--all"), "kube-apiserver-cp-1")
	testbed.TypeIn(t, p.Socket(t, "/api/terminal"), "etcdctl get /registry/minions --prefix --keys-only", "minions/node-3")
	if code, body := p.Post(t, "/api/apply", testbed.WebApp); code != 503 || !strings.Contains(body, "the API server does not answer") {
		t.Errorf("apply answered %d %s", code, body)
	}

	editFile(t, manifest, "--allow-typo", "--allow-privileged")
	testbed.Eventually(t, func() error {
		_, err := p.Try(testbed.WebApp, "kubectl", "apply", "-f", "-")
		return err
	})
	p.AwaitReplicas(t, "default", 3)
}

func TestResetWorksHoweverBroken(t *testing.T) {
	t.Parallel()
	p := testbed.Start(t)
	notes := filepath.Join(p.Dir, "sandbox", "home", "notes.txt")
	if err := os.WriteFile(notes, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	checkFresh := func(p *testbed.Playground) {
		t.Helper()
		p.Reconnect(t)
		if left := p.Run(t, "kubectl", "get", "deployments", "-o", "name"); left != "" {
			t.Errorf("left after a reset: %s", left)
		}
		p.Apply(t, "default", testbed.WebApp)
		p.AwaitReplicas(t, "default", 3)
		if text, err := os.ReadFile(notes); string(text) != "mine" {
			t.Errorf("the learner's file holds %q: %v", text, err)
		}
	}
	spoil := func(name string) {
		t.Helper()
		if err := os.WriteFile(filepath.Join(p.Cluster(), name), []byte("garbage"), 0o600); err != nil {
			t.Fatal(err)
		}
	}

	t.Log("every process frozen, the supervisor too")
	p.Apply(t, "default", testbed.WebApp)
	frozen := descendants(parents(t), p.PID())
	for _, pid := range frozen {
		signal(t, pid, syscall.SIGSTOP)
	}
	spoil("cp-1/etcd/member/snap/db")
	p.Run(t, "reset")
	awaitGone(t, frozen)
	checkFresh(p)

	t.Log("a supervisor that cannot start")
	p.Stop()
	spoil("pki/ca.crt")
	p = testbed.Launch(t, p.Binary, p.Dir)
	testbed.Eventually(t, func() error {
		if out := p.Output(); !strings.Contains(out, "ca.crt") || !strings.Contains(out, "playground reset") {
			return fmt.Errorf("printed %q", out)
		}
		return nil
	})
	p.Run(t, "reset")
	p.WaitReady(t)
	checkFresh(p)

	t.Log("no server at all")
	p.Stop()
	p.Run(t, "reset")
	checkFresh(testbed.StartOn(t, p.Binary, p.Dir))
}

func TestBadStartGetsOneClearLine(t *testing.T) {
	running := testbed.Shared(t)
	file, theirs := filepath.Join(t.TempDir(), "file"), t.TempDir()
	for _, name := range []string{file, filepath.Join(theirs, "kubeconfig")} {
		if err := os.WriteFile(name, []byte("theirs"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ dir, command, want string }{
		{t.TempDir(), "--no-open --addr " + strings.TrimPrefix(running.URL, "http://"), "is already in use"},
		{t.TempDir(), "--no-open --addr 8080", "is not HOST:PORT"},
		{filepath.Join(file, "data"), "--no-open --addr 127.0.0.1:0", "cannot write to the data directory"},
		{running.Dir, "--no-open --addr 127.0.0.1:0", fmt.Sprintf("another playground (process %d)", running.PID())},
		{theirs, "--no-open --addr 127.0.0.1:0", "no playground made it"},
		{theirs, "reset", "holds no playground"},
		{theirs, "status", "no playground is running"},
		{theirs, "kubectl get pods", "no playground is running"},
		{theirs, "etcdctl member list", "no playground is running"},
		{running.Dir, "logs etcd-9", "there are etcd-1, etcd-2"},
	} {
		out, err := exec.Command(testbed.Binary, append([]string{"--data", c.dir}, strings.Fields(c.command)...)...).CombinedOutput()
		if err == nil || !strings.Contains(string(out), c.want) || strings.Count(string(out), "\n") != 1 {
			t.Errorf("%s: %v, printed %q, want one line with %q", c.command, err, out, c.want)
		}
	}
	if text, _ := os.ReadFile(filepath.Join(theirs, "kubeconfig")); string(text) != "theirs" {
		t.Error("the user's own file was changed")
	}
	running.Run(t, "kubectl", "get", "nodes")
}
