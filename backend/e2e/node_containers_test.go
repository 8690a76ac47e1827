package e2e

import (
	"fmt"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"

	"controlplane.example/playground/backend/testbed"
)

func TestContainerSeesItsNamesVariablesAndUser(t *testing.T) {
	onEachRuntime(t, func(b testbed.Bench) {
		b.Kubectl("create", "service", "clusterip", "db", "--tcp=5432")
		b.Kubectl("create", "configmap", "settings", "--from-literal=COLOR=blue")
		b.Create("app", `hostname: h, subdomain: s, hostAliases: [{ip: 10.1.1.1, hostnames: [alias]}], dnsConfig: {searches: [extra.example]},
  securityContext: {runAsUser: 1000, runAsGroup: 3000, runAsNonRoot: true, fsGroup: 2000}, volumes: [{name: v, emptyDir: {}}], containers: [`+testbed.ShellContainer("c", idleScript, `
  workingDir: /v, volumeMounts: [{name: v, mountPath: /v}], resources: {limits: {memory: 64Mi, cpu: 500m}},
  securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}, envFrom: [{configMapRef: {name: settings}}],
  env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: BOTH, value: "$(POD)-$(COLOR)"}]`)+`]`)
		pod := b.AwaitPod("app", "Running Ready")
		b.Prints("app", `echo $BOTH $DB_SERVICE_PORT $KUBERNETES_SERVICE_PORT; hostname; pwd`, "app-blue 5432 443\nh\n/v\n")
		b.Prints("app", `id -u; id -g; touch /v/f && echo wrote; touch /tmp/f 2>/dev/null || echo read-only`, "1000\n3000\nwrote\nread-only\n")
		b.Prints("app", `grep -e alias -e svc /etc/hosts; grep search /etc/resolv.conf`, fmt.Sprintf(
			"%s\th.s.%[2]s.svc.cluster.local\th\n10.1.1.1\talias\nsearch %[2]s.svc.cluster.local svc.cluster.local cluster.local extra.example\n", pod.Status.PodIP, b.NS))
		if c := pod.Status.ContainerStatuses[0]; pod.Status.QOSClass != v1.PodQOSGuaranteed || c.ImageID == "" || c.Resources.Limits.Memory().String() != "64Mi" {
			b.T.Errorf("status: %v", &pod.Status)
		}
	})
}

func TestInitContainerAndSidecarServeAPodThatCompletes(t *testing.T) {
	onEachRuntime(t, func(b testbed.Bench) {
		const mount = `volumeMounts: [{name: v, mountPath: /v}]`
		b.Create("job", `restartPolicy: Never, volumes: [{name: v, emptyDir: {}}], initContainers: [`+testbed.ShellContainer("init", "echo init >/v/log", mount)+", "+
			testbed.ShellContainer("side", "echo side >>/v/log; "+idleScript, mount+`, restartPolicy: Always, startupProbe: {exec: {command: [grep, side, /v/log]}, periodSeconds: 1, failureThreshold: 60}`)+
			`], containers: [`+testbed.ShellContainer("app", "cat /v/log; echo done >/dev/termination-log", mount)+`]`)
		pod := b.AwaitPod("job", "Succeeded Completed")
		b.AwaitOutput("init\nside\n", "logs", "job", "-c", "app")
		if pod.Status.ContainerStatuses[0].State.Terminated.Message != "done\n" || pod.Status.InitContainerStatuses[1].State.Terminated == nil {
			b.T.Errorf("status: %v", &pod.Status)
		}
	})
}

func TestContainersEndForTheKubeletsReasons(t *testing.T) {
	onEachRuntime(t, func(b testbed.Bench) {
		b.Create("oom", `restartPolicy: Never, containers: [`+testbed.DemoContainer("c", "hog, --memory=200Mi, --step=50Mi, --every=10ms", `resources: {limits: {memory: 32Mi}}`)+`]`)
		b.Create("typo", `restartPolicy: Never, containers: [{name: c, image: busybox, imagePullPolicy: IfNotPresent, command: [/no/such/program]}]`)
		b.Create("crash", `containers: [`+testbed.ShellContainer("c", "echo last words; exit 3", "terminationMessagePolicy: FallbackToLogsOnError")+`]`)
		if ended := b.AwaitPod("oom", "Failed OOMKilled").Status.ContainerStatuses[0].State.Terminated; ended.ExitCode != 137 {
			b.T.Errorf("oom: %v", ended)
		}
		b.AwaitPod("typo", "Failed StartError")
		if last := b.AwaitPod("crash", "Running CrashLoopBackOff").Status.ContainerStatuses[0].LastTerminationState.Terminated; last.ExitCode != 3 || last.Message != "last words\n" {
			b.T.Errorf("crash: %v", last)
		}
	})
}

func TestProbesAndHooksActOnRunningContainers(t *testing.T) {
	onEachRuntime(t, func(b testbed.Bench) {
		b.Create("web", `containers: [`+testbed.DemoContainer("c", "serve", `ports: [{name: http, containerPort: 8080}], readinessProbe: {httpGet: {port: http, path: /readyz}, periodSeconds: 1}`)+`]`)
		web := b.AwaitPod("web", "Running Ready").Status.PodIP
		b.Create("app", `containers: [`+testbed.ShellContainer("c", idleScript, `
  lifecycle: {postStart: {exec: {command: [touch, /tmp/healthy]}}, preStop: {httpGet: {host: `+web+`, port: 8080, path: /goodbye}}},
  readinessProbe: {tcpSocket: {host: `+web+`, port: 8080}, periodSeconds: 1},
  livenessProbe: {exec: {command: [cat, /tmp/healthy]}, periodSeconds: 1, timeoutSeconds: 30, failureThreshold: 1}`)+`]`)
		b.AwaitPod("app", "Running Ready")
		_, _ = b.TryKubectl("exec", "app", "--", "rm", "/tmp/healthy")
		b.AwaitEvent("app", "Unhealthy: Liveness probe failed: cat: ")
		b.AwaitEvent("app", "Killing: Container c failed liveness probe, will be restarted")
		b.AwaitPod("app", "Running Ready", func(p *v1.Pod) bool { return p.Status.ContainerStatuses[0].RestartCount == 1 })
		if log := b.Kubectl("logs", "web"); !strings.Contains(log, "/goodbye") {
			b.T.Errorf("the preStop hook did not call: %s", log)
		}
	})
}
