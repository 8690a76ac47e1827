package fault

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

const dryPod = "kubectl run probe --image nginx --dry-run=server -o jsonpath={.spec.containers[*].name}"

func TestWebhookFaults(t *testing.T) {
	t.Parallel()
	for _, runtime := range []string{"sim", "docker"} {
		t.Run(runtime, func(t *testing.T) {
			if runtime == "docker" {
				testbed.NeedDocker(t)
			}
			p := plane{testbed.StartOn(t, testbed.Binary, t.TempDir()+"/data", "--runtime", runtime), t}
			p.do("break webhook kube-apiserver")
			p.comesToRefuse(dryPod, "faulty-webhook", "denied the request")
			p.do(dryPod + " -n kube-system")
			p.do("heal webhook")

			p.do("break webhook --mode hang --timeout 1s")
			// A call can also run out of time before it reaches the webhook.
			testbed.Eventually(t, func() error {
				if err := p.refusal(dryPod, "failed calling webhook", "deadline exceeded"); err != nil {
					return err
				}
				log, err := p.attempt("kubectl logs -n playground-faults -l app=faulty-webhook")
				if err == nil && !strings.Contains(log, "Pod default/probe: hang") {
					err = fmt.Errorf("the webhook's log is %q", log)
				}
				return err
			})
			p.do("heal webhook")

			p.do("break webhook --mode rewrite")
			p.comesToPrint(dryPod, "probe sidecar")
			p.do("kubectl delete mutatingwebhookconfiguration faulty-webhook")
			p.awaitFaults()
			p.comesToRefuse("kubectl get -n playground-faults deployment faulty-webhook", "NotFound")
			if got := p.do(dryPod); got != "probe" {
				t.Errorf("the containers are %s", got)
			}
		})
	}
}

func TestAPIServerFaults(t *testing.T) {
	t.Parallel()
	p := plane{testbed.Start(t), t}

	p.step("a flood gets real 429s", func(t *testing.T, p plane) {
		const level = "kubectl get prioritylevelconfiguration global-default -o jsonpath={.spec}{.metadata.annotations}"
		before := p.do(level)
		p.do("break flood")
		rejected := regexp.MustCompile(`apiserver_flowcontrol_rejected_requests_total\{flow_schema="noisy-client",priority_level="global-default",reason="queue-full"\} \d\d`)
		testbed.Eventually(t, func() error {
			if metrics, err := p.attempt("kubectl get --raw /metrics"); !rejected.MatchString(metrics) {
				return fmt.Errorf("fewer than ten requests were rejected: %w", err)
			}
			return nil
		})
		p.comesToPrint("trace --json", `"code":429`)
		// Queuing is fair: the learner shares the level, and still gets through.
		p.do("kubectl get namespaces")
		p.do("heal flood")
		if after := p.do(level); after != before {
			t.Errorf("the level was %s, and is %s", before, after)
		}
		p.comesToPrint("kubectl get --raw /metrics", `apiserver_flowcontrol_current_inqueue_requests{flow_schema="noisy-client",priority_level="global-default"} 0`)
	})

	p.step("a delayed watch holds one component back", func(t *testing.T, p plane) {
		p.do("break delay-watch kube-scheduler --delay 5m")
		p.Apply(t, "default", testbed.WebApp)
		p.comesToPrint("kubectl get deployment web -o jsonpath={.status.replicas}", "3")
		p.awaitComponent("kube-scheduler", func(c wire.Component) bool { return c.Ready })
		if nodes := p.do("kubectl get pods -o jsonpath={.items[*].spec.nodeName}"); nodes != "" {
			t.Errorf("the pods are on %q", nodes)
		}
		p.do("heal delay-watch kube-scheduler")
		p.AwaitReplicas(t, "default", 3)
		p.do("break delay-watch kube-scheduler --delay 500ms")
		p.do("kubectl scale deployment web --replicas 4")
		p.AwaitReplicas(t, "default", 4)
		p.do("heal --all")
	})

	p.step("an expired certificate locks its holder out", func(_ *testing.T, p plane) {
		p.do("break expire-cert admin")
		p.comesToRefuse("kubectl get pods", "must be logged in")
		p.comesToPrint("logs kube-apiserver", "certificate has expired")
		p.do("certs renew admin")
		p.awaitFaults()
		p.comesToPrint("kubectl get pods", "web-")

		p.do("break expire-cert apiserver")
		p.comesToRefuse("kubectl get pods", "certificate has expired")
		p.do("heal expire-cert apiserver")
		p.comesToPrint("kubectl get pods", "web-")

		p.do("break expire-cert apiserver-etcd-client")
		p.comesToPrint("logs etcd-1", "certificate has expired")
		p.refuses("kubectl get pods --request-timeout 2s")
		p.do("heal expire-cert apiserver-etcd-client")
		p.comesToPrint("kubectl get pods", "web-")
	})

	p.step("a dead APIService keeps a namespace, even over a restart", func(t *testing.T, p plane) {
		p.do("kubectl create namespace doomed")
		p.do("break dead-apiservice")
		p.comesToRefuse("kubectl get --raw /apis/widgets.playground.example/v1", "ServiceUnavailable")
		p.Stop()
		p = plane{testbed.StartOn(t, p.Binary, p.Dir), t}
		p.awaitFaults("dead-apiservice on kube-apiserver")
		p.comesToPrint("kubectl get apiservice v1.widgets.playground.example", "False")
		p.do("kubectl delete namespace doomed --wait=false")
		p.comesToPrint("kubectl get namespace doomed -o jsonpath={.status.conditions[*].reason}", "DiscoveryFailed")

		p.do("break stop kube-apiserver")
		p.refuses("heal dead-apiservice", "cannot heal")
		p.refuses("break flood", "needs an API server")
		p.awaitFaults("dead-apiservice on kube-apiserver", "stop on kube-apiserver")
		if out := p.do("heal --all"); !strings.HasSuffix(out, "The cluster is ready.\n") || p.status().Phase != wire.PhaseReady {
			t.Errorf("heal --all printed %s", out)
		}
		p.comesToRefuse("kubectl get namespace doomed", "NotFound")
		p.refuses("kubectl get --raw /apis/widgets.playground.example/v1", "NotFound")
	})
}
