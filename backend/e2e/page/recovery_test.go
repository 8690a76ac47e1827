package page

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/picture"
	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/testbed/browser"
	"controlplane.example/playground/backend/wire"
)

// awaitTruePicture waits until each node's count of pods, each pod that has room to be
// drawn and the Deployment's tally are what the API reports.
func awaitTruePicture(p *browser.Tab, b testbed.Bench) {
	p.T.Helper()
	testbed.Eventually(p.T, func() error {
		drawn := browser.Evaluate[struct {
			Counts map[string]int
			Pods   map[string]string
			Tally  string
		}](p, `document.querySelector("#skip").click(), {
			counts: Object.fromEntries([...document.querySelectorAll("#workers .pods, #waiting")].map(e => [
				e.closest(".node")?.dataset.place ?? "", e.querySelectorAll(".pod").length + parseInt(e.querySelector(".more")?.textContent ?? 0),
			]).filter(([, n]) => n)),
			pods: Object.fromEntries([...document.querySelectorAll("#workers .pod, #waiting .pod")].map(e => [
				e.dataset.uid, (e.closest(".node")?.dataset.place ?? "") + " " + e.querySelector(".pod-status").textContent.split(",")[0],
			])),
			tally: document.querySelector("#workloads .tally")?.textContent.split(" ")[0],
		}`)
		pods, err := b.Client.CoreV1().Pods("default").List(p.T.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		counts := map[string]int{}
		for _, pod := range pods.Items {
			counts[pod.Spec.NodeName]++
			if drawn.Pods[string(pod.UID)] == pod.Spec.NodeName+" "+picture.PodStatus(&pod) {
				delete(drawn.Pods, string(pod.UID))
			}
		}
		web, err := b.Client.AppsV1().Deployments("default").Get(p.T.Context(), "web", metav1.GetOptions{})
		if err != nil {
			return err
		}
		if tally := fmt.Sprintf("%d/%d", web.Status.ReadyReplicas, *web.Spec.Replicas); !maps.Equal(drawn.Counts, counts) || len(drawn.Pods) > 0 || drawn.Tally != tally {
			return fmt.Errorf("the picture has %v, %s and the wrong pods %v; the API has %v and %s", drawn.Counts, drawn.Tally, drawn.Pods, counts, tally)
		}
		return nil
	})
}

func TestThePictureEqualsTheAPIAfterADropAStallAndABurst(t *testing.T) {
	t.Parallel()
	b := testbed.StartBench(t, "sim")
	p, link := browser.OpenThroughRelay(t, b.Playground)
	b.Deploy(testbed.WebApp)
	b.AwaitReplicas(t, "default", 3)

	link.Set(browser.Cut)
	p.WaitForText("#health", "Reconnecting")
	p.WaitForText("#notice", "The connection was lost")
	b.Do("delete pods --all")
	b.Do("scale deployment web --replicas=5")
	b.AwaitReplicas(t, "default", 5)
	link.Set(browser.Flowing)
	p.WaitForText("#health", "cluster ready")
	awaitTruePicture(p, b)
	p.OpenRecord("patch scale of Deployment web")

	// Enough for the sandbox to forget what the page has not read, past all buffers.
	link.Set(browser.Stalled)
	b.Do("scale deployment web --replicas=2")
	const quoted = 4000
	bad := &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: strings.Repeat("A", quoted)}}
	for range wire.Retained * 3 / 2 / (12 * quoted) {
		if _, err := b.Client.CoreV1().ConfigMaps("default").Create(t.Context(), bad, metav1.CreateOptions{}); err == nil {
			t.Fatal("a name that is far too long was taken")
		}
	}
	b.AwaitReplicas(t, "default", 2)
	link.Set(browser.Flowing)
	p.ShowTimeline()
	p.WaitForText("#trace-gap", "missed some events")
	awaitTruePicture(p, b)

	b.Do("scale deployment web --replicas=500")
	p.WaitForText("#narration", "A burst of")
	testbed.Eventually(t, func() error {
		states := strings.Fields(b.Kubectl("get", "pods", "-o", `jsonpath={range .items[*]}{.status.conditions[?(@.type=="Ready")].status}{.status.conditions[?(@.reason=="Unschedulable")].reason} {end}`))
		if settled := len(slices.DeleteFunc(states, func(s string) bool { return s == "False" })); settled != 500 {
			return fmt.Errorf("%d of 500 pods are ready or unschedulable", settled)
		}
		return nil
	})
	awaitTruePicture(p, b)
}
