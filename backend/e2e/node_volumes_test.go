package e2e

import (
	"testing"
)

func TestProjectedFilesFollowTheirObjects(t *testing.T) {
	onEachRuntime(t, func(b podBench) {
		b.kubectl("create", "configmap", "settings", "--from-literal=color=blue")
		b.kubectl("create", "secret", "generic", "words", "--from-literal=word=hello", "--from-literal=other=x")
		b.create("app", `volumes: [{name: map, configMap: {name: settings}}, {name: later, configMap: {name: later, optional: true}},
  {name: secret, secret: {secretName: words, items: [{key: word, path: deep/word, mode: 256}]}},
  {name: fields, downwardAPI: {items: [{path: tier, fieldRef: {fieldPath: "metadata.labels['tier']"}}]}}], containers: [`+shellContainer("c", idleScript, `
  env: [{name: KEY, value: color}],
  volumeMounts: [{name: map, mountPath: /map}, {name: map, mountPath: /etc/color, subPathExpr: "$(KEY)"}, {name: later, mountPath: /later},
    {name: secret, mountPath: /secret}, {name: fields, mountPath: /fields}]`)+`]`)
		b.await("app", "Running Ready")
		b.prints("app", `cat /map/color /etc/color /secret/deep/word; ls /secret /later; ls -l /secret/deep/word | cut -c1-10; touch /map/x 2>/dev/null || echo read-only`,
			"bluebluehello/later:\n\n/secret:\ndeep\n-r--------\nread-only\n")
		b.prints("app", `cd /var/run/secrets/kubernetes.io/serviceaccount; ls; cat namespace`, "ca.crt\nnamespace\ntoken\n"+b.namespace)

		b.kubectl("patch", "configmap", "settings", "-p", `{"data": {"color": "red"}}`)
		b.kubectl("create", "configmap", "later", "--from-literal=key=came")
		b.kubectl("label", "pod", "app", "tier=web")
		b.awaitOutput("redbluecameweb", "exec", "app", "--", "cat", "/map/color", "/etc/color", "/later/key", "/fields/tier")
	})
}

func TestHostPathsAndClaimsOutliveAPod(t *testing.T) {
	onEachRuntime(t, func(b podBench) {
		b.Apply(b.t, b.namespace, `
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: `+b.namespace+`, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: `+b.namespace+`},
  spec: {storageClassName: `+b.namespace+`, accessModes: [ReadWriteOnce], capacity: {storage: 1Mi}, hostPath: {path: /`+b.namespace+`}}}`)
		b.t.Cleanup(func() { _, _ = b.try("delete", "pv", b.namespace, "--wait=false") })
		run := func(name, node, source, script, want string) {
			b.t.Helper()
			b.create(name, `restartPolicy: Never, `+node+`volumes: [{name: v, `+source+`}], containers: [`+shellContainer("c", script, `volumeMounts: [{name: v, mountPath: /v}]`)+`]`)
			b.await(name, "Succeeded Completed")
			b.awaitOutput(want, "logs", name)
		}
		hostPath := `hostPath: {path: /` + b.namespace + `/}`
		run("writer", "nodeName: node-1, ", hostPath, "echo kept >/v/file", "")
		run("claimant", "nodeName: node-1, ", "persistentVolumeClaim: {claimName: data}", "cat /v/file", "kept\n")
		run("elsewhere", "nodeName: node-2, ", hostPath, "ls /v", "")
		run("ephemeral", "", "ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}}", "touch /v/new; ls /v", "new\n")
	})
}
