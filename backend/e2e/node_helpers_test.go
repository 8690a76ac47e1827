package e2e

import (
	"fmt"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/testbed"
)

// podBench is one test's namespace, seen through kubectl.
type podBench struct {
	*testbed.Playground
	t         *testing.T
	namespace string
}

func sharedPodBench(t *testing.T) podBench {
	t.Helper()
	t.Parallel()
	p := testbed.Shared(t)
	return podBench{p, t, p.Namespace(t)}
}

func onEachRuntime(t *testing.T, test func(podBench)) {
	t.Helper()
	t.Parallel()
	testbed.EachRuntime(t, func(t *testing.T, p *testbed.Playground) { test(podBench{p, t, p.Namespace(t)}) })
}

// idleScript keeps a shell running, and lets it end soon when it is told to.
const idleScript = `trap "exit 0" TERM; sleep 3600 & wait`

func shellContainer(name, script, fields string) string {
	return fmt.Sprintf("{name: %s, image: busybox, imagePullPolicy: IfNotPresent, command: [sh, -c, %q], %s}", name, script, fields)
}

func demoContainer(name, args, fields string) string {
	return fmt.Sprintf("{name: %s, image: playground/demo, imagePullPolicy: IfNotPresent, args: [%s], %s}", name, args, fields)
}

// awaitOutput waits until kubectl prints exactly want.
func (b podBench) awaitOutput(want string, args ...string) {
	b.t.Helper()
	testbed.Eventually(b.t, func() error {
		got, err := b.try(args...)
		if err == nil && got != want {
			err = fmt.Errorf("kubectl %v prints %q, want %q", args, got, want)
		}
		return err
	})
}

// prints runs a script in a pod, which must print exactly want.
func (b podBench) prints(pod, script, want string) {
	b.t.Helper()
	if got := b.kubectl("exec", pod, "--", "sh", "-c", script); got != want {
		b.t.Errorf("%s\n got: %q\nwant: %q", script, got, want)
	}
}

func (b podBench) try(args ...string) (string, error) {
	return b.Try("", append([]string{"kubectl", "-n", b.namespace}, args...)...)
}

func (b podBench) kubectl(args ...string) string {
	b.t.Helper()
	out, err := b.try(args...)
	if err != nil {
		b.t.Fatal(err)
	}
	return out
}

func podManifest(name, spec string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {%s}}\n", name, spec)
}

func (b podBench) create(name, spec string) {
	b.t.Helper()
	b.Apply(b.t, b.namespace, "---\n"+podManifest(name, spec))
}

// await returns the pod once its [podSummary] is want and it passes the checks.
func (b podBench) await(name, want string, checks ...func(*v1.Pod) bool) (pod *v1.Pod) {
	b.t.Helper()
	testbed.Eventually(b.t, func() (err error) {
		if pod, err = b.Client.CoreV1().Pods(b.namespace).Get(b.t.Context(), name, metav1.GetOptions{}); err != nil {
			return err
		}
		passes := podSummary(pod) == want
		for _, check := range checks {
			passes = passes && check(pod)
		}
		if !passes {
			return fmt.Errorf("%s is %q, want %q: %v", name, podSummary(pod), want, &pod.Status)
		}
		return nil
	})
	return pod
}

// podSummary is the phase, then every reason in the status, then "Ready" if the pod is.
func podSummary(pod *v1.Pod) string {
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

// awaitEvent waits for an Event whose "REASON: MESSAGE" contains want.
func (b podBench) awaitEvent(pod, want string) {
	b.t.Helper()
	testbed.Eventually(b.t, func() error {
		events, err := b.Client.CoreV1().Events(b.namespace).List(b.t.Context(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + pod})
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

func (b podBench) refuses(want string, args ...string) {
	b.t.Helper()
	if _, err := b.try(args...); err == nil || !strings.Contains(err.Error(), want) {
		b.t.Errorf("kubectl %v: got %v, want an error with %q", args, err, want)
	}
}
