package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"controlplane.example/playground/backend/testbed"
)

const statefulApp = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {serviceName: db, selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {terminationGracePeriodSeconds: 0, containers: [{name: c, image: busybox,
    imagePullPolicy: IfNotPresent, command: [sleep, "3600"], volumeMounts: [{name: data, mountPath: /data}]}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}`

func TestStatefulSetKeepsItsDataInItsZone(t *testing.T) {
	t.Parallel()
	testbed.EachRuntime(t, func(t *testing.T, p *testbed.Playground) {
		s := testbed.NewBench(t, p)
		s.Deploy(statefulApp)
		s.Sees("db-0", "echo precious > /data/file && echo written", "written")
		s.Do("delete pod db-0")
		s.Sees("db-0", "cat /data/file", "precious")

		volume := s.Do("get pvc data-db-0 -o jsonpath={.spec.volumeName}")
		zone := s.Do("get pv " + volume + " -o jsonpath={..matchExpressions[0].values[0]}")
		mustContain(t, s.Do("get nodes -o name -l topology.kubernetes.io/zone="+zone), s.Do("get pod db-0 -o jsonpath=node/{.spec.nodeName}"))
		s.Do("delete statefulset/db pvc/data-db-0")
		s.Do("wait --for=delete --timeout=90s pv/" + volume)
	})
}

func TestVolumesOutliveThePlayground(t *testing.T) {
	t.Parallel()
	for _, runtime := range []string{"sim", "docker"} {
		t.Run(runtime, func(t *testing.T) {
			if runtime == "docker" {
				testbed.NeedDocker(t)
			}
			p := testbed.StartOn(t, testbed.Binary, filepath.Join(t.TempDir(), "data"), "--runtime", runtime)
			s := testbed.DefaultBench(t, p)
			s.Deploy(statefulApp)
			s.Sees("db-0", "echo precious > /data/file && echo written", "written")
			p.Kill()
			// The data is not tied to the runtime that wrote it.
			s.Playground = testbed.StartOn(t, p.Binary, p.Dir, "--runtime", "sim")
			s.Sees("db-0", "cat /data/file", "precious")
		})
	}
}

func TestJobHonoursItsBackOffLimit(t *testing.T) {
	t.Parallel()
	testbed.EachRuntime(t, func(t *testing.T, p *testbed.Playground) {
		s := testbed.NewBench(t, p)
		for name, script := range map[string]string{"fails": "exit 3", "works": "echo done"} {
			s.Deploy(fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {backoffLimit: 1, template: {spec: {restartPolicy: Never,
  containers: [{name: c, image: busybox, imagePullPolicy: IfNotPresent, command: [sh, -c, %q]}]}}}}`, name, script))
		}
		s.AwaitText("Complete", "get job works")
		s.AwaitText("BackoffLimitExceeded", "get job fails -o jsonpath={.status.conditions[*].reason}")
		if codes := s.Do("get pods -l job-name=fails -o jsonpath={..state.terminated.exitCode}"); codes != "3 3" {
			t.Errorf("the Job's pods exited with %q", codes)
		}
	})
}

func TestAutoscalerScalesUpUnderLoad(t *testing.T) {
	t.Parallel()
	testbed.EachRuntime(t, func(t *testing.T, p *testbed.Playground) {
		s := testbed.NewBench(t, p)
		s.Deploy(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: c, image: playground/demo, resources: {requests: {cpu: 50m}}}]}}}}`)
		s.Do("expose deployment web --port=80 --target-port=8080")
		s.Deploy(`{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {maxReplicas: 3,
  targetCPUUtilizationPercentage: 50, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}`)
		s.AwaitText("ValidMetricFound", "get hpa web -o yaml")
		if replicas := s.Do("get deployment web -o jsonpath={.spec.replicas}"); replicas != "1" {
			t.Fatalf("%s replicas with no load", replicas)
		}
		s.Do("run load --image=playground/demo -- load --rate=20 http://web/work")
		p.AwaitReplicas(t, s.NS, 3)
		s.AwaitText("web-", "top pods")
		s.AwaitText("node-3", "top nodes")
	})
}

func TestWorkersAreAddedResizedAndRemoved(t *testing.T) {
	t.Parallel()
	p := testbed.Start(t)
	s := testbed.DefaultBench(t, p)
	s.Deploy(`{apiVersion: v1, kind: Pod, metadata: {name: big}, spec: {containers: [{name: c, image: nginx, resources: {requests: {cpu: 3}}}]}}`)
	s.AwaitText("Insufficient cpu", "describe pod big")
	mustContain(t, p.Run(t, "node", "add", "--cpu=4"), "node-4 is starting, with 4 CPU and 4Gi")
	s.AwaitText("node-4 Running", "get pod big -o jsonpath={.spec.nodeName}{'\\x20'}{.status.phase}")
	s.AwaitText("node/node-4", "get nodes -o name -l topology.kubernetes.io/zone=zone-a")

	p.Run(t, "node", "resize", "node-1", "--memory=8Gi")
	s.AwaitText("8Gi", "get node node-1 -o jsonpath={.status.capacity.memory}")
	p.Run(t, "node", "remove", "node-2")
	s.Do("wait --for=delete --timeout=90s node/node-2")
	for command, want := range map[string]string{
		"node remove cp-1":              "the workers are: node-1, node-3, node-4",
		"node resize node-1 --cpu=lots": `cpu "lots" is not a quantity`,
		"node add --memory=1":           "from 256Mi to 1Ti",
	} {
		if _, err := p.Try("", strings.Fields(command)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got: %v", command, want, err)
		}
	}

	p.Stop()
	s.Playground = testbed.StartOn(t, p.Binary, p.Dir)
	if got := s.Do("get nodes -l !node-role.kubernetes.io/control-plane -o jsonpath={range.items[*]}{.metadata.name}={.status.capacity.cpu}/{.status.capacity.memory},{end}"); got != "node-1=2/8Gi,node-3=2/4Gi,node-4=4/4Gi," {
		t.Errorf("after a restart the workers are %s", got)
	}
}
