package testbed

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"testing"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Playground is one running server.
type Playground struct {
	// Binary and Dir are its executable and its data directory.
	Binary, Dir string
	// Link signs a browser in. It is URL with Token in it.
	Link, URL, Token string
	// Config and Client act as the learner, through Dir/kubeconfig.
	Config *rest.Config
	Client *kubernetes.Clientset

	cmd    *exec.Cmd
	output output
	exited chan struct{}
}

var (
	sharedLock sync.Mutex
	// shared is by runtime.
	shared = map[string]*Playground{}
)

// Shared returns the simulated playground that tests share, and must not break.
func Shared(t testing.TB) *Playground {
	t.Helper()
	return sharedOn(t, "sim")
}

func sharedOn(t testing.TB, runtime string) *Playground {
	t.Helper()
	if runtime == "docker" {
		NeedDocker(t)
	}
	sharedLock.Lock()
	defer sharedLock.Unlock()
	if shared[runtime] == nil {
		shared[runtime] = launch(t, Binary, filepath.Join(scratch, runtime), "--runtime", runtime)
	}
	if shared[runtime].Client == nil {
		shared[runtime].WaitReady(t)
	}
	return shared[runtime]
}

func stopShared() {
	for _, p := range shared {
		p.Stop()
	}
}

// Start returns a ready playground on a new directory, for this test alone.
func Start(t testing.TB) *Playground {
	t.Helper()
	return StartOn(t, Binary, filepath.Join(t.TempDir(), "data"))
}

// StartOn is Start with a given binary and data directory, and any more flags.
func StartOn(t testing.TB, binary, dir string, flags ...string) *Playground {
	t.Helper()
	p := Launch(t, binary, dir, flags...)
	p.WaitReady(t)
	return p
}

// Launch is StartOn without the wait. Only Binary and Dir are set.
func Launch(t testing.TB, binary, dir string, flags ...string) *Playground {
	t.Helper()
	p := launch(t, binary, dir, flags...)
	t.Cleanup(p.Stop)
	return p
}

func launch(t testing.TB, binary, dir string, flags ...string) *Playground {
	t.Helper()
	return spawn(t, binary, dir, append([]string{"--addr", "127.0.0.1:0", "--runtime", "sim", "--no-open"}, flags...))
}

func spawn(t testing.TB, binary, dir string, args []string) *Playground {
	t.Helper()
	noteSources()
	p := &Playground{Binary: binary, Dir: dir, exited: make(chan struct{})}
	p.cmd = exec.Command(binary, append([]string{"--data", dir}, args...)...)
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = os.TempDir(), &p.output, &p.output
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	return p
}

var readyLine = regexp.MustCompile(`(?m)^Ready: ((http://\S+)/\?token=(\S+))\n`)

// WaitReady waits for the Ready line and sets the remaining fields.
func (p *Playground) WaitReady(t testing.TB) {
	t.Helper()
	Eventually(t, func() error {
		match := readyLine.FindStringSubmatch(p.Output())
		if match == nil {
			return fmt.Errorf("no Ready line in %q", p.Output())
		}
		p.Link, p.URL, p.Token = match[1], match[2], match[3]
		return nil
	})
	p.Reconnect(t)
}

// Reconnect reads the kubeconfig again, as is needed after a reset.
func (p *Playground) Reconnect(t testing.TB) {
	t.Helper()
	var err error
	if p.Config, err = clientcmd.BuildConfigFromFlags("", p.Kubeconfig()); err != nil {
		t.Fatal(err)
	}
	p.Config.QPS = -1
	p.Client = kubernetes.NewForConfigOrDie(p.Config)
}

// Kubeconfig is the path of the learner's kubeconfig.
func (p *Playground) Kubeconfig() string { return filepath.Join(p.Dir, "kubeconfig") }

// Cluster is the directory of the control plane's files.
func (p *Playground) Cluster() string { return filepath.Join(p.Dir, "sandbox", "cluster") }

// Output is what the server has printed so far.
func (p *Playground) Output() string { return p.output.String() }

// PID is the server's process.
func (p *Playground) PID() int { return p.cmd.Process.Pid }

// Stop ends the server as Ctrl+C does, and waits for it.
func (p *Playground) Stop() { p.end(syscall.SIGINT) }

// Kill ends the server with SIGKILL, and waits for it alone.
func (p *Playground) Kill() { p.end(syscall.SIGKILL) }

func (p *Playground) end(signal syscall.Signal) {
	_ = p.cmd.Process.Signal(signal)
	<-p.exited
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}
