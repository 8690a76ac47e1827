package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"controlplane.example/playground/backend/datadir"
)

// probe runs before the page's own script, and times its messages and frames.
//
//go:embed probe.js
var probe string

// browsing is a playground with its page open. Its first error sticks.
type browsing struct {
	ctx    context.Context
	client kubernetes.Interface
	err    error
}

// withPage opens the page at 1920×1080, with the lesson and the timeline open too.
func withPage(bin string, probed bool, use func(*browsing)) error {
	return withPlayground(bin, func(_ datadir.Dir, server datadir.Server, client kubernetes.Interface) (err error) {
		ctx, stop := chromedp.NewExecAllocator(context.Background(), append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
			chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("enable-precise-memory-info", true), chromedp.Flag("js-flags", "--expose-gc"))...)
		defer stop()
		ctx, closeTab := chromedp.NewContext(ctx)
		defer closeTab()
		b := &browsing{ctx: ctx, client: client, err: chromedp.Do(ctx, chromedp.EmulateViewport(1920, 1080))}
		if probed {
			_, err = chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: probe})
		}
		b.note(errors.Join(err, chromedp.Do(ctx, chromedp.Navigate(server.URL+"/?token="+server.Token))))
		b.await(`document.querySelector("#apply:enabled") && document.querySelector(".xterm")`)
		ask[int](b, `document.querySelector("#toggle-timeline").click(), 0`)
		use(b)
		return b.err
	})
}

func (b *browsing) note(err error) {
	if b.err == nil {
		b.err = err
	}
}

func ask[T any](b *browsing, expression string) T {
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression))
	b.note(err)
	return value
}

func (b *browsing) await(condition string) {
	_, err := chromedp.Run(b.ctx, chromedp.Poll[bool]("Boolean("+condition+")", chromedp.WithPollingInterval(200*time.Millisecond), chromedp.WithPollingTimeout(5*time.Minute)))
	b.note(err)
}

func (b *browsing) awaitLive() {
	time.Sleep(2 * time.Second)
	b.await(`document.querySelector("#mode").textContent === "Live"`)
}

// restart replaces every pod of a Deployment, as kubectl rollout restart does.
func (b *browsing) restart(name string) error {
	patch := fmt.Appendf(nil, `{"spec":{"template":{"metadata":{"annotations":{"restarted":%q}}}}}`, time.Now())
	_, err := b.client.AppsV1().Deployments(metav1.NamespaceDefault).Patch(b.ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

// report prints, and forgets, what the probe has gathered under a name.
func (b *browsing) report(figure, name string) {
	all := ask[[]float64](b, "probe."+name+".splice(0)")
	if slices.Sort(all); len(all) > 0 {
		fmt.Printf("%-58s %6d %8.1f %8.1f %8.1f\n", figure, len(all), all[len(all)/2], all[len(all)*99/100], all[len(all)-1])
	}
}

func (b *browsing) forget() { ask[int](b, "probe.commits.length = probe.frames.length = 0") }

func timePage(b *browsing) {
	loads := ask[[]float64](b, "probe.loaded()")
	if b.err != nil {
		return
	}
	fmt.Printf("Transferred: %.0f KB before the editor and terminal, %.0f KB with them\n", loads[0]/1000, loads[1]/1000)
	fmt.Printf("%-58s %6s %8s %8s %8s\n", "Milliseconds", "n", "median", "p99", "most")

	b.note(deploy(b.ctx, b.client, 3))
	b.awaitLive()
	b.forget()
	for range 500 {
		_, err := b.client.CoreV1().ConfigMaps(metav1.NamespaceDefault).Create(b.ctx, &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{GenerateName: "c-"}}, metav1.CreateOptions{})
		b.note(err)
		time.Sleep(50 * time.Millisecond)
	}
	b.report("Commit to browser, 20 writes a second", "commits")
	ask[int](b, `document.querySelector("#skip").click(), 0`)
	b.awaitLive()
	b.forget()

	b.note(deploy(b.ctx, b.client, 200))
	b.awaitLive()
	b.report("Commit to browser, in a burst of 200 pods", "commits")
	b.report("Frame, while 200 pods are made and replayed", "frames")
	b.note(b.restart("web-3"))
	b.awaitLive()
	b.report("Frame, replaying a small rollout beside 200 pods", "frames")
	ask[int](b, "probe.scrub(300)")
	b.await("probe.scrubbed")
	b.report("Frame, scrubbing to and fro over all of it", "frames")
}

// soakPage replaces five pods every five seconds, and prints what the page holds.
func soakPage(length time.Duration) func(*browsing) {
	return func(b *browsing) {
		b.note(deploy(b.ctx, b.client, 5))
		fmt.Println("minute   heap MB   elements   renderer MB   steps kept")
		start := time.Now()
		for sampled := 0; b.err == nil && sampled <= 12; time.Sleep(5 * time.Second) {
			if err := b.restart("web-5"); err != nil {
				fmt.Println("A round of churn was missed:", err)
			}
			if time.Since(start) < length*time.Duration(sampled)/12 {
				continue
			}
			sampled++
			held := ask[[3]float64](b, `gc(), [performance.memory.usedJSHeapSize, document.querySelectorAll("*").length, +document.querySelector("#scrubber").max]`)
			renderer, err := rendererMemory()
			b.note(err)
			fmt.Printf("%6.0f %9.1f %10.0f %13.0f %12.0f\n", time.Since(start).Minutes(), held[0]/1e6, held[1], renderer/1e6, held[2])
		}
	}
}
