package page

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/testbed/browser"
)

const plantedMarkup = "</script><img id=planted src=x onerror=alert(1)>"

func TestARecordingReplaysOfflineAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	b := testbed.StartBench(t, "sim")
	b.Deploy(testbed.WebApp)
	b.AwaitReplicas(t, "default", 3)
	b.Kubectl("annotate", "deployment", "web", "note="+plantedMarkup)
	secrets := spillSecrets(b)
	b.Do("scale deployment web --replicas=2")
	b.AwaitReplicas(t, "default", 2)

	file := filepath.Join(t.TempDir(), "run.html")
	if err := os.WriteFile(file, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := b.Try("", "record", file); err == nil || !strings.Contains(err.Error(), "already exists") || readFile(t, file) != "mine" {
		t.Errorf("recording over a file: %v", err)
	}
	b.Run(t, "break", "stop", "kube-apiserver")
	b.Run(t, "record", "--force", file)
	saved := saveFromThePage(t, b.Playground)
	b.Stop()

	for _, page := range []string{readFile(t, file), saved} {
		run := testbed.Unpack(t, page)
		for _, secret := range secrets {
			for _, form := range []string{secret, base64.RawStdEncoding.EncodeToString([]byte(secret))} {
				if i := strings.Index(run, form); i >= 0 || strings.Contains(page, form) && len(form) > 10 {
					t.Errorf("the recording holds %q: %s", form, run[max(0, i-200):min(len(run), i+200)])
				}
			}
		}
		for _, want := range []string{"an ordinary setting", "a plain value", "may quote a Secret", "$CLUSTER"} {
			if !strings.Contains(run, want) {
				t.Errorf("the recording lacks %q", want)
			}
		}
	}
	replay(browser.Visit(t, "file://"+file))
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// spillSecrets puts credentials wherever a learner might, and returns what a recording must not hold.
func spillSecrets(b testbed.Bench) []string {
	const short = "q~7z"
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	b.Deploy(`{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {long: canary-first, short: "` + short + `"}, data: {other: ` + encoded("canary-data") + `}}`)
	b.Kubectl("patch", "secret", "db", "-p", `{"stringData": {"long": "canary-patched"}}`)
	b.Refuses("invalid", "create", "secret", "generic", "Refused", "--from-literal=a=canary-refused")
	for _, key := range []string{"long", "short"} {
		b.Create(key, `restartPolicy: Never, containers: [{name: c, image: busybox, command: ["$(VALUE)"],
  env: [{name: PLAIN, value: a plain value}, {name: VALUE, valueFrom: {secretKeyRef: {name: db, key: `+key+`}}}]}]`)
	}
	b.AwaitText("canary-patched", "get pod long -o yaml")
	b.AwaitText(short, "get pod short -o yaml")

	token := strings.TrimSpace(b.Do("create token default"))
	keyFile := filepath.Join(b.Cluster(), "pki", "sa.key")
	keyLine := strings.Split(readFile(b.T, keyFile), "\n")[2]
	b.Kubectl("create", "configmap", "spilled", "--from-literal=setting=an ordinary setting", "--from-literal=a=canary-first", "--from-literal=b="+encoded("me:canary-data"),
		"--from-literal=c="+token, "--from-literal=d="+b.Link, "--from-literal=e="+keyLine, "--from-literal=f="+b.Cluster(),
		"--from-file=g="+keyFile, "--from-file=h="+b.Kubeconfig(), "--from-file=i="+filepath.Join(b.Dir, "server.json"))
	return []string{"canary", "me:canary-data", short, token, b.Token, keyLine, "PRIVATE KEY", string(b.Config.KeyData), b.Dir, b.Binary}
}

func saveFromThePage(t *testing.T, playground *testbed.Playground) string {
	p := browser.Visit(t, playground.Link)
	dir := p.Downloads()
	p.WaitFor(`document.querySelector("#record:enabled")`)
	p.Click("#record")
	p.Shoot("record-dialog")
	p.Audit()
	p.Click("#record-confirm")
	var files []string
	testbed.Eventually(t, func() error {
		if files, _ = filepath.Glob(filepath.Join(dir, "recording-*.html")); len(files) == 0 {
			return os.ErrNotExist
		}
		return nil
	})
	// The page would log its lost connection once the playground stops.
	p.Do(chromedp.Navigate("about:blank"))
	return readFile(t, files[0])
}

func replay(p *browser.Tab) {
	p.WaitForText("#recorded", "A recording, made")
	p.WaitForText(".tag", "Containers were simulated")
	p.WaitFor(`document.querySelector("#scrubber").valueAsNumber > 0`)
	scrubTo := func(step string) {
		browser.Evaluate[chromedp.Void](p, `{ const s = document.querySelector("#scrubber"); s.value = `+step+`; s.dispatchEvent(new Event("input")); }`)
	}
	scrubTo("1")
	p.WaitForText("#mode-text", "Recording paused")
	waitForPodCount(p, 0)
	p.ShowTimeline()
	p.WaitForText(".trace-row", "create Deployment web")
	scrubTo("s.max")
	p.WaitForText("#mode-text", "End of the recording")
	p.Click("#skip")
	p.WaitForText(`[data-place="kube-apiserver"] .flag`, "stop")
	p.Shoot("recording-end")
	p.Audit()

	clickText(p, "#workloads .item-name", "web")
	p.Click(`[data-tab="History"]`)
	clickText(p, ".revision", "patch scale")
	p.WaitForText(".revisions del", "replicas: 3")
	p.WaitForText(".revisions ins", "replicas: 2")
	p.Shoot("recording-difference")
	p.Click(`[data-tab="Spec and status"]`)
	p.WaitForText("#inspector details", plantedMarkup)
	// A refusal's note may lie over the pods.
	clickText(p, `#workers .pod[data-key*="/web-"]`, "")
	p.WaitForText("#inspector .verdicts", "NodeResourcesFit")
	p.WaitForText("#inspector", "(chosen)")
	p.Shoot("recording-placement")
	p.Audit()
	p.Click(`#scene [data-inspect="kube-scheduler"]`)
	p.WaitForText("#inspector", "posts a Binding")

	p.Click(`[data-view="waterfall"]`)
	p.WaitForText("#waterfall .headline", "kubectl returned after")
	p.Click(`[data-view="cluster"]`)
	p.Click("#pause")
	waitForPodCount(p, 0)
	// The policy would refuse a request, and the console would have that as an error.
	if browser.Evaluate[bool](p, `document.querySelector("#planted") !== null || performance.getEntriesByType("resource").length > 0`) {
		p.T.Error("cluster data became an element, or the page asked for something")
	}
}
