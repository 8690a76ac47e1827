package e2e

import (
	"testing"

	"controlplane.example/playground/backend/testbed"
)

func TestProjectedFilesFollowTheirObjects(t *testing.T) {
	onEachRuntime(t, func(b testbed.Bench) {
		b.Kubectl("create", "configmap", "settings", "--from-literal=color=blue")
		b.Kubectl("create", "secret", "generic", "words", "--from-literal=word=hello", "--from-literal=other=x")
		b.Create("app", `volumes: [{name: map, configMap: {name: settings}}, {name: later, configMap: {name: later, optional: true}},
  {name: secret, secret: {secretName: words, items: [{key: word, path: deep/word, mode: 256}]}},
  {name: fields, downwardAPI: {items: [{path: tier, fieldRef: {fieldPath: "metadata.labels['tier']"}}]}}], containers: [`+testbed.ShellContainer("c", idleScript, `
  env: [{name: KEY, value: color}],
  volumeMounts: [{name: map, mountPath: /map}, {name: map, mountPath: /etc/color, subPathExpr: "$(KEY)"}, {name: later, mountPath: /later},
    {name: secret, mountPath: /secret}, {name: fields, mountPath: /fields}]`)+`]`)
		b.AwaitPod("app", "Running Ready")
		b.Prints("app", `cat /map/color /etc/color /secret/deep/word; ls /secret /later; ls -l /secret/deep/word | cut -c1-10; touch /map/x 2>/dev/null || echo read-only`,
			"bluebluehello/later:\n\n/secret:\ndeep\n-r--------\nread-only\n")
		b.Prints("app", `cd /var/run/secrets/kubernetes.io/serviceaccount; ls; cat namespace`, "ca.crt\nnamespace\ntoken\n"+b.NS)

		b.Kubectl("patch", "configmap", "settings", "-p", `{"data": {"color": "red"}}`)
		b.Kubectl("create", "configmap", "later", "--from-literal=key=came")
		b.Kubectl("label", "pod", "app", "tier=web")
		b.AwaitOutput("redbluecameweb", "exec", "app", "--", "cat", "/map/color", "/etc/color", "/later/key", "/fields/tier")
	})
}

func TestHostPathsAndClaimsOutliveAPod(t *testing.T) {
	onEachRuntime(t, func(b testbed.Bench) {
		b.Apply(b.T, b.NS, `
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: `+b.NS+`, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: `+b.NS+`},
  spec: {storageClassName: `+b.NS+`, accessModes: [ReadWriteOnce], capacity: {storage: 1Mi}, hostPath: {path: /`+b.NS+`}}}`)
		b.T.Cleanup(func() { _, _ = b.TryKubectl("delete", "pv", b.NS, "--wait=false") })
		run := func(name, node, source, script, want string) {
			b.T.Helper()
			b.Create(name, `restartPolicy: Never, `+node+`volumes: [{name: v, `+source+`}], containers: [`+testbed.ShellContainer("c", script, `volumeMounts: [{name: v, mountPath: /v}]`)+`]`)
			b.AwaitPod(name, "Succeeded Completed")
			b.AwaitOutput(want, "logs", name)
		}
		hostPath := `hostPath: {path: /` + b.NS + `/}`
		run("writer", "nodeName: node-1, ", hostPath, "echo kept >/v/file", "")
		run("claimant", "nodeName: node-1, ", "persistentVolumeClaim: {claimName: data}", "cat /v/file", "kept\n")
		run("elsewhere", "nodeName: node-2, ", hostPath, "ls /v", "")
		run("ephemeral", "", "ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}}", "touch /v/new; ls /v", "new\n")
	})
}
