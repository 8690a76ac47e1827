package e2e

import (
	"fmt"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
)

func TestContainerSeesItsNamesVariablesAndUser(t *testing.T) {
	onEachRuntime(t, func(b podBench) {
		b.kubectl("create", "service", "clusterip", "db", "--tcp=5432")
		b.kubectl("create", "configmap", "settings", "--from-literal=COLOR=blue")
		b.create("app", `hostname: h, subdomain: s, hostAliases: [{ip: 10.1.1.1, hostnames: [alias]}], dnsConfig: {searches: [extra.example]},
  securityContext: {runAsUser: 1000, runAsGroup: 3000, runAsNonRoot: true, fsGroup: 2000}, volumes: [{name: v, emptyDir: {}}], containers: [`+shellContainer("c", idleScript, `
  workingDir: /v, volumeMounts: [{name: v, mountPath: /v}], resources: {limits: {memory: 64Mi, cpu: 500m}},
  securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}, envFrom: [{configMapRef: {name: settings}}],
  env: [{name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: BOTH, value: "$(POD)-$(COLOR)"}]`)+`]`)
		pod := b.await("app", "Running Ready")
		b.prints("app", `echo $BOTH $DB_SERVICE_PORT $KUBERNETES_SERVICE_PORT; hostname; pwd`, "app-blue 5432 443\nh\n/v\n")
		b.prints("app", `id -u; id -g; touch /v/f && echo wrote; touch /tmp/f 2>/dev/null || echo read-only`, "1000\n3000\nwrote\nread-only\n")
		b.prints("app", `grep -e alias -e svc /etc/hosts; grep search /etc/resolv.conf`, fmt.Sprintf(
			"%s\th.s.%[2]s.svc.cluster.local\th\n10.1.1.1\talias\nsearch %[2]s.svc.cluster.local svc.cluster.local cluster.local extra.example\n", pod.Status.PodIP, b.namespace))
		if c := pod.Status.ContainerStatuses[0]; pod.Status.QOSClass != v1.PodQOSGuaranteed || c.ImageID == "" || c.Resources.Limits.Memory().String() != "64Mi" {
			b.t.Errorf("status: %v", &pod.Status)
		}
	})
}

func TestInitContainerAndSidecarServeAPodThatCompletes(t *testing.T) {
	onEachRuntime(t, func(b podBench) {
		const mount = `volumeMounts: [{name: v, mountPath: /v}]`
		b.create("job", `restartPolicy: Never, volumes: [{name: v, emptyDir: {}}], initContainers: [`+shellContainer("init", "echo init >/v/log", mount)+", "+
			shellContainer("side", "echo side >>/v/log; "+idleScript, mount+`, restartPolicy: Always, startupProbe: {exec: {command: [grep, side, /v/log]}, periodSeconds: 1, failureThreshold: 60}`)+
			`], containers: [`+shellContainer("app", "cat /v/log; echo done >/dev/termination-log", mount)+`]`)
		pod := b.await("job", "Succeeded Completed")
		b.awaitOutput("init\nside\n", "logs", "job", "-c", "app")
		if pod.Status.ContainerStatuses[0].State.Terminated.Message != "done\n" || pod.Status.InitContainerStatuses[1].State.Terminated == nil {
			b.t.Errorf("status: %v", &pod.Status)
		}
	})
}

func TestContainersEndForTheKubeletsReasons(t *testing.T) {
	onEachRuntime(t, func(b podBench) {
		b.create("oom", `restartPolicy: Never, containers: [`+demoContainer("c", "hog, --memory=200Mi, --step=50Mi, --every=10ms", `resources: {limits: {memory: 32Mi}}`)+`]`)
		b.create("typo", `restartPolicy: Never, containers: [{name: c, image: busybox, imagePullPolicy: IfNotPresent, command: [/no/such/program]}]`)
		b.create("crash", `containers: [`+shellContainer("c", "echo last words; exit 3", "terminationMessagePolicy: FallbackToLogsOnError")+`]`)
		if ended := b.await("oom", "Failed OOMKilled").Status.ContainerStatuses[0].State.Terminated; ended.ExitCode != 137 {
			b.t.Errorf("oom: %v", ended)
		}
		b.await("typo", "Failed StartError")
		if last := b.await("crash", "Running CrashLoopBackOff").Status.ContainerStatuses[0].LastTerminationState.Terminated; last.ExitCode != 3 || last.Message != "last words\n" {
			b.t.Errorf("crash: %v", last)
		}
	})
}

func TestProbesAndHooksActOnRunningContainers(t *testing.T) {
	onEachRuntime(t, func(b podBench) {
		b.create("web", `containers: [`+demoContainer("c", "serve", `ports: [{name: http, containerPort: 8080}], readinessProbe: {httpGet: {port: http, path: /readyz}, periodSeconds: 1}`)+`]`)
		web := b.await("web", "Running Ready").Status.PodIP
		b.create("app", `containers: [`+shellContainer("c", idleScript, `
  lifecycle: {postStart: {exec: {command: [touch, /tmp/healthy]}}, preStop: {httpGet: {host: `+web+`, port: 8080, path: /goodbye}}},
  readinessProbe: {tcpSocket: {host: `+web+`, port: 8080}, periodSeconds: 1},
  livenessProbe: {exec: {command: [cat, /tmp/healthy]}, periodSeconds: 1, timeoutSeconds: 30, failureThreshold: 1}`)+`]`)
		b.await("app", "Running Ready")
		_, _ = b.try("exec", "app", "--", "rm", "/tmp/healthy")
		b.awaitEvent("app", "Unhealthy: Liveness probe failed: cat: ")
		b.awaitEvent("app", "Killing: Container c failed liveness probe, will be restarted")
		b.await("app", "Running Ready", func(p *v1.Pod) bool { return p.Status.ContainerStatuses[0].RestartCount == 1 })
		if log := b.kubectl("logs", "web"); !strings.Contains(log, "/goodbye") {
			b.t.Errorf("the preStop hook did not call: %s", log)
		}
	})
}
