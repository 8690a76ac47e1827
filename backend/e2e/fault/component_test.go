package fault

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

func processIs(pid int, state string) bool {
	states, _ := (&process.Process{Pid: int32(pid)}).Status()
	return slices.Contains(states, state)
}

func TestComponentFaults(t *testing.T) {
	t.Parallel()
	p := plane{testbed.Start(t), t}

	p.step("bad input lists what is valid", func(t *testing.T, p plane) {
		p.refuses("break melt etcd-1", `no fault "melt"`, "stop, crash, freeze", "slow-disk", "power-off")
		p.refuses("break stop etcd-9", `no target "etcd-9"`, "etcd-3", "cloud-controller-manager", "node-1")
		p.refuses("break stop", "needs a target", "kube-scheduler")
		p.refuses("break delay etcd-1 --dealy 1s", `no option "--dealy"`, "--delay")
		p.refuses("break delay etcd-1 --delay=5", "from 1ms to 10s")
		p.refuses("break delay etcd-1 --delay", "needs a value")
		p.refuses("break webhook --mode nope", "refuse, hang, rewrite")
		p.refuses("break partition etcd --groups etcd-1/etcd-7", `no member "etcd-7"`, "etcd-1, etcd-2, etcd-3")
		p.refuses("heal stop etcd-1", "not in force")
		p.refuses("heal melt etcd-1", "stop, crash, freeze")
		p.refuses("heal", "--all")
		p.awaitFaults()
		var kinds []wire.FaultKind
		if err := json.Unmarshal([]byte(p.do("break --list --json")), &kinds); err != nil || len(kinds) == 0 {
			t.Fatal(kinds, err)
		}
		list := p.do("break --list")
		for _, kind := range kinds {
			if len(kind.Targets) == 0 || !strings.Contains(list, kind.Summary) {
				t.Errorf("%+v has no target, or is not in the list", kind)
			}
		}
	})

	p.step("a hidden fault acts, and shows nowhere", func(t *testing.T, p plane) {
		if code, body := p.Post(t, "/api/break", `{"name":"freeze","target":"kube-scheduler","hidden":true}`); code != http.StatusOK {
			t.Fatal(body)
		}
		if !processIs(p.component("kube-scheduler").PID, process.Stop) {
			t.Error("the scheduler runs")
		}
		p.awaitFaults()
		p.do("heal --all")
		if slices.ContainsFunc(p.Trace(t), func(e wire.Event) bool { return e.Stage == wire.StageFault }) {
			t.Error("the trace tells of it")
		}
	})

	p.step("without the scheduler pods are Pending with no events", func(t *testing.T, p plane) {
		p.do("break stop kube-scheduler")
		p.refuses("break stop kube-scheduler", "already in force")
		p.refuses("break crash kube-scheduler", "not running")
		p.Apply(t, "default", testbed.WebApp)
		p.comesToPrint("kubectl get deployment web -o jsonpath={.status.replicas}", "3")
		pods, err := p.Client.CoreV1().Pods("default").List(t.Context(), metav1.ListOptions{})
		if err != nil || len(pods.Items) != 3 || slices.ContainsFunc(pods.Items, func(pod v1.Pod) bool { return pod.Status.Phase != v1.PodPending || pod.Spec.NodeName != "" }) {
			t.Fatalf("pods are %+v: %v", pods, err)
		}
		if events := p.do("kubectl get events --field-selector involvedObject.kind=Pod -o name"); events != "" {
			t.Errorf("events: %s", events)
		}
		if status := p.do("status"); !strings.Contains(status, "degraded") || !strings.Contains(status, "kube-scheduler is killed, and kept down.") {
			t.Errorf("status:\n%s", status)
		}
		if log := p.do("logs kube-scheduler"); !strings.Contains(log, "lease") {
			t.Errorf("its last log is %q", log)
		}
	})

	p.step("without the controller manager observedGeneration falls behind", func(t *testing.T, p plane) {
		p.do("break stop kube-controller-manager")
		p.do("kubectl scale deployment web --replicas 2")
		if got := p.do("kubectl get deployment web -o jsonpath={.metadata.generation},{.status.observedGeneration}"); got != "2,1" {
			t.Errorf("generation and observedGeneration are %s", got)
		}
		p.do("heal stop kube-controller-manager")
		p.awaitComponent("kube-controller-manager", func(c wire.Component) bool { return c.Ready })
		if p.awaitFaults("stop on kube-scheduler"); p.component("kube-scheduler").PID != 0 {
			t.Error("healing one fault has ended the other")
		}
		p.do("heal stop")
		p.AwaitReplicas(t, "default", 2)
		p.comesToPrint("kubectl get deployment web -o jsonpath={.status.observedGeneration}", "2")
		var told []string
		for _, e := range p.Trace(t) {
			if e.Stage == wire.StageFault && e.Component == "kube-scheduler" {
				told = append(told, e.Summary)
			}
		}
		if want := []string{"kube-scheduler is killed, and kept down.", "The fault stop on kube-scheduler is healed."}; !slices.Equal(told, want) {
			t.Errorf("the trace says %q", told)
		}
	})

	p.step("without the cloud controller a load balancer gets no address", func(t *testing.T, p plane) {
		for _, name := range []string{"stop", "freeze"} {
			p.do("break " + name + " cloud-controller-manager")
			p.do("kubectl expose deployment web --port 80 --type LoadBalancer --name " + name)
			p.comesToPrint("kubectl get endpointslices -l kubernetes.io/service-name="+name, "10.244.")
			address := "kubectl get service " + name + " -o jsonpath={.status.loadBalancer.ingress}"
			if got := p.do(address); got != "" {
				t.Errorf("under %s it has %s", name, got)
			}
			p.do("heal " + name + " cloud-controller-manager")
			p.comesToPrint(address, "10.0.1.")
		}
		// A new start goes through every balancer again.
		ensured := func() int {
			return len(slices.DeleteFunc(p.Trace(t), func(e wire.Event) bool { return e.Actor != wire.ComponentCloud }))
		}
		before := ensured()
		p.do("break crash cloud-controller-manager")
		testbed.Eventually(t, func() error {
			if ensured() == before {
				return fmt.Errorf("it has done nothing new")
			}
			return nil
		})
	})

	p.step("a frozen API server hangs, and a crashed one returns", func(t *testing.T, p plane) {
		before := p.component("kube-apiserver")
		p.do("break freeze kube-apiserver")
		if _, err := p.attempt("kubectl get --raw /livez --request-timeout 1s"); err == nil || strings.Contains(err.Error(), "refused") {
			t.Errorf("a frozen API server gave: %v", err)
		}
		p.do("heal freeze kube-apiserver")
		if p.comesToPrint("kubectl get --raw /livez", "ok"); p.component("kube-apiserver").PID != before.PID {
			t.Error("it is another process")
		}
		p.do("break crash kube-apiserver")
		p.awaitComponent("kube-apiserver", func(c wire.Component) bool { return c.Ready && c.PID != before.PID && c.Restarts == before.Restarts+1 })
		p.awaitFaults()
	})

	p.step("a freeze outlasts a stop, and a killed server", func(t *testing.T, p plane) {
		p.do("break freeze etcd-3")
		p.do("break stop etcd-3")
		p.do("heal stop etcd-3")
		frozen := p.awaitComponent("etcd-3", func(c wire.Component) bool { return c.PID != 0 && processIs(c.PID, process.Stop) })
		p.Kill()
		testbed.Eventually(t, func() error {
			if syscall.Kill(frozen.PID, 0) == nil && !processIs(frozen.PID, process.Zombie) {
				return fmt.Errorf("process %d lives", frozen.PID)
			}
			return nil
		})
		// The next start waits for the last run's processes, and has none of its faults.
		p = plane{testbed.StartOn(t, p.Binary, p.Dir), t}
		p.awaitFaults()
	})
}
