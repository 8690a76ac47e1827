package testbed

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Bench is one test's namespace, seen through kubectl.
type Bench struct {
	*Playground
	T  *testing.T
	NS string
}

// NewBench makes a namespace that is deleted when the test ends.
func NewBench(t *testing.T, p *Playground) Bench {
	t.Helper()
	return Bench{p, t, p.Namespace(t)}
}

// DefaultBench is the namespace default, of a playground that the test has to itself.
func DefaultBench(t *testing.T, p *Playground) Bench { return Bench{p, t, metav1.NamespaceDefault} }

// StartBench is [DefaultBench] on a new playground with that runtime.
func StartBench(t *testing.T, runtime string) Bench {
	t.Helper()
	if runtime == "docker" {
		NeedDocker(t)
	}
	return DefaultBench(t, StartOn(t, Binary, filepath.Join(t.TempDir(), "data"), "--runtime", runtime))
}

// TryKubectl is [Playground.Try] for kubectl in the namespace.
func (b Bench) TryKubectl(args ...string) (string, error) {
	return b.Try("", append([]string{"kubectl", "-n", b.NS}, args...)...)
}

// Kubectl is TryKubectl for a command that must succeed.
func (b Bench) Kubectl(args ...string) string {
	b.T.Helper()
	out, err := b.TryKubectl(args...)
	if err != nil {
		b.T.Fatal(err)
	}
	return out
}

// Do is Kubectl for arguments with no spaces in them.
func (b Bench) Do(command string) string {
	b.T.Helper()
	return b.Kubectl(strings.Fields(command)...)
}

// Refuses runs kubectl, which must fail with want in its error.
func (b Bench) Refuses(want string, args ...string) {
	b.T.Helper()
	if _, err := b.TryKubectl(args...); err == nil || !strings.Contains(err.Error(), want) {
		b.T.Errorf("kubectl %v: got %v, want an error with %q", args, err, want)
	}
}

// Deploy applies a manifest.
func (b Bench) Deploy(manifest string) {
	b.T.Helper()
	b.Apply(b.T, b.NS, manifest)
}

// PodManifest takes the fields of a spec in YAML's flow style.
func PodManifest(name, spec string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {%s}}\n", name, spec)
}

// Create applies a [PodManifest].
func (b Bench) Create(name, spec string) {
	b.T.Helper()
	b.Deploy("---\n" + PodManifest(name, spec))
}

// ShellContainer is a container for [PodManifest] that runs a script on every runtime.
func ShellContainer(name, script, fields string) string {
	return fmt.Sprintf("{name: %s, image: busybox, imagePullPolicy: IfNotPresent, command: [sh, -c, %q], %s}", name, script, fields)
}

// DemoContainer is a container for [PodManifest] that runs the demo app.
func DemoContainer(name, args, fields string) string {
	return fmt.Sprintf("{name: %s, image: playground/demo, imagePullPolicy: IfNotPresent, args: [%s], %s}", name, args, fields)
}

// Fetch is a script that prints a page, or "dropped" if the connection gets no answer at all.
func Fetch(address string) string {
	return "timeout 2 wget -qO- " + address + "; [ $? -gt 1 ] && echo dropped"
}

func (b Bench) awaitKubectl(matches func(got, want string) bool, want string, args ...string) {
	b.T.Helper()
	Eventually(b.T, func() error {
		got, err := b.TryKubectl(args...)
		if err == nil && !matches(got, want) {
			err = fmt.Errorf("kubectl %v prints %q, want %q", args, got, want)
		}
		return err
	})
}

// AwaitOutput waits until kubectl prints exactly want.
func (b Bench) AwaitOutput(want string, args ...string) {
	b.T.Helper()
	b.awaitKubectl(func(got, want string) bool { return got == want }, want, args...)
}

// AwaitText waits until want is part of what [Bench.Do] prints.
func (b Bench) AwaitText(want, command string) {
	b.T.Helper()
	b.awaitKubectl(strings.Contains, want, strings.Fields(command)...)
}

// Sees waits until want is part of what a script in a pod prints.
func (b Bench) Sees(pod, script, want string) {
	b.T.Helper()
	b.awaitKubectl(strings.Contains, want, "exec", pod, "--", "sh", "-c", "("+script+") 2>&1; true")
}

// Prints runs a script in a pod, which must print exactly want.
func (b Bench) Prints(pod, script, want string) {
	b.T.Helper()
	if got := b.Kubectl("exec", pod, "--", "sh", "-c", script); got != want {
		b.T.Errorf("%s\n got: %q\nwant: %q", script, got, want)
	}
}

// AwaitPod returns the pod once its [PodSummary] is want and it passes the checks.
func (b Bench) AwaitPod(name, want string, checks ...func(*v1.Pod) bool) (pod *v1.Pod) {
	b.T.Helper()
	Eventually(b.T, func() (err error) {
		if pod, err = b.Client.CoreV1().Pods(b.NS).Get(b.T.Context(), name, metav1.GetOptions{}); err != nil {
			return err
		}
		passes := PodSummary(pod) == want
		for _, check := range checks {
			passes = passes && check(pod)
		}
		if !passes {
			return fmt.Errorf("%s is %q, want %q: %v", name, PodSummary(pod), want, &pod.Status)
		}
		return nil
	})
	return pod
}

// PodSummary is the phase, then every reason in the status, then "Ready" if the pod is.
func PodSummary(pod *v1.Pod) string {
	words := []string{string(pod.Status.Phase), pod.Status.Reason}
	for _, c := range pod.Status.ContainerStatuses {
		if c.State.Waiting != nil {
			words = append(words, c.State.Waiting.Reason)
		} else if c.State.Terminated != nil {
			words = append(words, c.State.Terminated.Reason)
		}
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == v1.PodReady && c.Status == v1.ConditionTrue {
			words = append(words, "Ready")
		}
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// AwaitEvent waits for an Event whose "REASON: MESSAGE" contains want.
func (b Bench) AwaitEvent(pod, want string) {
	b.T.Helper()
	Eventually(b.T, func() error {
		events, err := b.Client.CoreV1().Events(b.NS).List(b.T.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + pod})
		if err != nil {
			return err
		}
		var seen strings.Builder
		for _, event := range events.Items {
			fmt.Fprintf(&seen, "%s: %s\n", event.Reason, event.Message)
		}
		if !strings.Contains(seen.String(), want) {
			return fmt.Errorf("no event %q in:\n%s", want, &seen)
		}
		return nil
	})
}
