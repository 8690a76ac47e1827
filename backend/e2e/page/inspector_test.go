package page

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/testbed/browser"
)

// clickText clicks the first visible match of selector that holds text.
func clickText(p *browser.Tab, selector, text string) {
	p.T.Helper()
	p.WaitFor(browser.JS(`[...document.querySelectorAll(%s)].some(e => e.checkVisibility() && e.textContent.includes(%s) && (e.click(), true))`, selector, text))
}

func inspectorShows(p *browser.Tab, texts ...string) {
	p.T.Helper()
	for _, text := range texts {
		p.SkipUntil(browser.JS(`document.querySelector("#inspector").textContent.includes(%s)`, text))
	}
}

func clickPod(p *browser.Tab, name string) {
	p.T.Helper()
	p.SkipUntil(browser.JS(`(pod => pod && (pod.click(), true))(document.querySelector(%s))`, `.pod[data-key="/registry/pods/default/`+name+`"]`))
}

func TestInspectorOpensRequestsObjectsAndComponents(t *testing.T) {
	t.Parallel()
	const markup = "<img id=planted src=x onerror=alert(1)>"
	b := testbed.StartBench(t, "sim")
	p := browser.OpenOf(t, b.Playground)
	p.Audit()
	b.Deploy(testbed.WebApp)
	p.SkipUntil(`document.querySelectorAll("#workers .pod[data-tone=ok]").length === 3`)

	p.OpenRecord("create Pod web")
	inspectorShows(p, "system:serviceaccount:kube-system:replicaset-controller", "kube-system-service-accounts",
		`ClusterRoleBinding "system:controller:replicaset-controller"`, `resources: ["pods"]`, "wants 3 pods and has 0")
	p.WaitForText("#inspector .patch", "add /spec/tolerations")
	p.WaitForText("#inspector .patch ins", "node.kubernetes.io/not-ready")
	p.WaitForText("#inspector .timing", "etcd write")
	p.Audit()

	clickText(p, "#inspector .facts .link", "Pod web-")
	clickText(p, "#inspector .link", "Deployment web")
	inspectorShows(p, "Children", "ReplicaSet web-")
	b.Kubectl("annotate", "deployment", "web", "note="+markup)
	b.Do("scale deployment web --replicas=2")
	p.Click(`[data-tab="Spec and status"]`)
	p.SkipUntil(`/replicas: 2/.test(document.querySelector(".wide > :first-child").textContent) && /readyReplicas: 2/.test(document.querySelector(".wide > :last-child").textContent)`)
	p.Audit()
	p.Click(`[data-tab="Events"]`)
	inspectorShows(p, "ScalingReplicaSet", "from 3 to 2")
	p.Click(`[data-tab="History"]`)
	clickText(p, ".revision", "patch scale")
	p.WaitForText(".revisions del", "replicas: 3")
	p.WaitForText(".revisions ins", "replicas: 2")
	p.WaitForText(".revision[aria-expanded=true]", "by kubectl as kubernetes-admin")
	inspectorShows(p, "by the Deployment controller")
	p.Audit()
	p.Click(`[data-tab="Spec and status"]`)
	p.WaitForText("#inspector details", markup)

	b.Create("talker", "containers: ["+testbed.ShellContainer("c", "echo '"+markup+"'; sleep 3600", "")+"]")
	b.AwaitPod("talker", "Running Ready")
	b.AwaitText(markup, "logs talker")
	clickPod(p, "talker")
	p.SkipUntil(`!document.querySelector("#inspector").textContent.includes("where the replay stands")`)
	p.Click(`[data-tab="Logs"]`)
	p.WaitForText("#inspector .log", markup)
	if browser.Evaluate[bool](p, `document.querySelector("#planted") !== null`) {
		t.Error("cluster data became an element")
	}

	b.Refuses("forbidden", "create", "configmap", "denied", "--as=jane")
	p.SkipUntil(`document.querySelector("#refusal:not([hidden])")`)
	p.Click("#refusal-open")
	inspectorShows(p, "No role that is bound to this user in the namespace default", `resources: ["configmaps"]`, `verbs: ["create"]`)
	p.Click("#refusal-dismiss")

	p.Click(`#scene [data-inspect="kube-controller-manager"]`)
	inspectorShows(p, "runs dozens of loops", "Lease kube-system/kube-controller-manager", "Renewed")
	p.WaitForText("#inspector .facts", strings.TrimSpace(b.Kubectl("get", "lease", "-n", "kube-system", "kube-controller-manager", "-o", "jsonpath={.spec.holderIdentity}")))
	p.Audit()
	p.Click(`[data-tab="Flags"]`)
	inspectorShows(p, "--use-service-account-credentials=true", "cp-1/manifests/kube-controller-manager.yaml")
	p.Click(`[data-tab="Log"]`)
	p.WaitForText("#inspector .log", ".go:")
	p.Click(`#scene [data-inspect="node-1"]`)
	inspectorShows(p, "Lease kube-node-lease/node-1", "0 of 2 CPU")
	p.Audit()

	// The objects are read from etcd's commits, so they open with no API server.
	b.Run(t, "break", "stop", "kube-apiserver")
	clickText(p, "#workloads .item-name", "web")
	p.Click(`[data-tab="History"]`)
	inspectorShows(p, "patch scale")
}

func TestEveryPodThatIsNotReadySaysWhy(t *testing.T) {
	t.Parallel()
	b := testbed.StartBench(t, "sim")
	p := browser.OpenOf(t, b.Playground)
	const nginx = "containers: [{name: c, image: nginx%s}]"
	with := func(fields string) string { return strings.Replace(nginx, "%s", fields, 1) }
	cases := []struct {
		name, spec string
		answers    []string
	}{
		{"gated", "schedulingGates: [{name: example.com/wait}], " + with(""), []string{"has a scheduling gate", "example.com/wait"}},
		{"foreign", "schedulerName: other, " + with(""), []string{`a scheduler named "other"`}},
		{"unmounted", "volumes: [{name: v, configMap: {name: absent}}], " + with(", volumeMounts: [{name: v, mountPath: /v}]"), []string{"cannot mount", `configmap "absent" not found`}},
		{"unconfigured", with(", envFrom: [{secretRef: {name: absent}}]"), []string{"something that it refers to is missing", `secret "absent" not found`}},
		{"unready", with(", readinessProbe: {httpGet: {port: 81}, periodSeconds: 1}"), []string{"has not passed its readiness probe", "Event Unhealthy"}},
		{"crashing", "containers: [" + testbed.ShellContainer("c", "exit 3", "") + "]", []string{"exited with code 3", "kubectl logs crashing"}},
		{"finished", "restartPolicy: Never, containers: [" + testbed.ShellContainer("c", "true", "") + "]", []string{"nothing is wrong"}},
		{"hungry", with(", resources: {requests: {cpu: 3}}"), []string{"tried every node, and none fits", "Insufficient cpu", "unschedulable: it is tried again"}},
	}
	for _, c := range cases {
		b.Create(c.name, c.spec)
	}
	for _, c := range cases {
		clickPod(p, c.name)
		inspectorShows(p, c.answers...)
	}
	table := func() map[string]string {
		return browser.Evaluate[map[string]string](p, `Object.fromEntries([...document.querySelectorAll(".verdicts tr")].map(row => [row.cells[0].textContent, [...row.cells].slice(1).map(e => e.textContent).join()]))`)
	}
	for row, want := range map[string]string{
		"":                 "cp-1,cp-2,cp-3,node-1,node-2,node-3",
		"TaintToleration":  "refused,refused,refused,passed,passed,passed",
		"NodeResourcesFit": "not run,not run,not run,refused,refused,refused",
	} {
		if got := table()[row]; got != want {
			t.Errorf("the row %q reads %q, want %q", row, got, want)
		}
	}
	p.WaitForText(".queue:nth-of-type(3)", "Pod hungry")
	p.Audit()

	b.Do("delete pods --all --grace-period=0 --force")
	b.Do("create priorityclass urgent --value=1000")
	b.Create("meek", "nodeSelector: {kubernetes.io/hostname: node-2}, "+with(", resources: {requests: {cpu: 1500m}}"))
	p.SkipUntil(`document.querySelector('[data-place="node-2"] .requests').textContent.includes("CPU 75%")`)
	b.Create("spread", with(", resources: {requests: {cpu: 100m}}"))
	b.AwaitPod("spread", "Running Ready")
	clickPod(p, "spread")
	inspectorShows(p, "(chosen)", "Scores, weighted")
	if totals := strings.Split(table()["Total"], ","); len(totals) != 6 || totals[0] != "" || totals[4] >= totals[3] {
		t.Errorf("the totals are %q, and the busy node-2 should score least", totals)
	}
	b.Create("urgent", "priorityClassName: urgent, nodeSelector: {kubernetes.io/hostname: node-2}, "+with(", resources: {requests: {cpu: 1}}"))
	b.AwaitPod("urgent", "Running Ready")
	clickPod(p, "urgent")
	inspectorShows(p, "Preempted to make room for it")
	clickText(p, "#inspector .link", "Pod meek")
	inspectorShows(p, "It has been deleted", "preempting to accommodate")

	b.Run(t, "break", "stop", "kube-scheduler")
	b.Create("orphan", with(""))
	clickPod(p, "orphan")
	inspectorShows(p, "No scheduler is at work")
	p.WaitForText(`[data-place="kube-scheduler"] .flag`, "stop")
	browser.Evaluate[chromedp.Void](p, `document.querySelector('[data-inspect="waiting"]').click()`)
	inspectorShows(p, "there are no queues", "orphan")
}
