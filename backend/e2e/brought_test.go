package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"controlplane.example/playground/backend/testbed"
)

// These are commands that learners know from other clusters, and what each must print.
var broughtCommands = [][2]string{
	{"kubectl apply -f - <<EOF\n" + testbed.WebApp + "EOF", `service/web created`},
	{"cat >app.yaml <<'EOF'\n" + testbed.WebApp + "EOF\nkubectl rollout status deployment/web", `successfully rolled out`},
	{`kubectl config current-context`, `playground`},
	{`kubectl config view --minify -o jsonpath='{.clusters[0].cluster.server}'; echo`, `https://127\.0\.0\.1:\d+`},
	{`kubectl version; kubectl cluster-info; kubectl api-resources | head -n 30; kubectl explain pod.spec`, `Server Version: v1\.37.*is running at.*configmaps.*FIELD: spec`},
	{`kubectl auth can-i create deployments -n demo`, `yes`},
	{`kubectl get pods -n kube-system -l component=etcd -o wide`, `etcd-cp-1 .*etcd-cp-3 `},
	{`kubectl describe pod -n kube-system -l component=kube-apiserver`, `--etcd-servers=`},
	{`kubectl logs -n kube-system -l component=etcd --tail=100`, `"level":"info"`},
	{`kubectl get events -n kube-system --sort-by=.lastTimestamp | tail -n 40`, `Normal +\w+`},
	{`kubectl get --raw='/readyz?verbose'`, `\[\+\]etcd ok.*readyz check passed`},
	{`kubectl get apiservice | grep -v True`, `NAME +SERVICE +AVAILABLE`},
	{`kubectl get validatingwebhookconfigurations,mutatingwebhookconfigurations`, `No resources found`},
	{`kubectl get leases -n kube-system; kubectl get leases -n kube-node-lease`, `kube-scheduler .*node-3 `},
	{`until kubectl top pods 2>/dev/null | grep -q web; do sleep 1; done`, ``},
	{`export EDITOR="sed -i.old s/nginx:1.27/nginx:1.28/"`, ``},
	{`kubectl apply --dry-run=server -f app.yaml; kubectl top pods; kubectl edit deployment web`, `\(server dry run\).*CPU\(cores\).*web edited`},
	// During the rollout, a request could meet a pod that is stopping.
	{`kubectl rollout status deployment/web`, `successfully rolled out`},
	{`kubectl run tmp --image=busybox --rm -it --restart=Never -- wget -O- web`, `Welcome to nginx.*pod "tmp" deleted`},
	{`etcdctl get /registry --prefix --keys-only`, `/registry/deployments/default/web`},
	{`etcdctl endpoint status --cluster -w table`, `IS LEADER.*true`},
	{`etcdctl snapshot save backup.db; etcdutl snapshot status backup.db -w table`, `Snapshot saved at backup\.db.*TOTAL KEYS`},
}

func TestCommandsThatLearnersBringWorkInTheTerminal(t *testing.T) {
	t.Parallel()
	shell := testbed.Start(t).Socket(t, "/api/terminal?cols=200&rows=30")
	testbed.TypeIn(t, shell, `PS1='ended with $?.'; echo ready-$((1+1))`, `(?s)ready-2.*ended with 0\.`)
	for _, c := range broughtCommands {
		// As a terminal sends a paste. Bash's next prompt follows the whole of it.
		got := testbed.TypeIn(t, shell, fmt.Sprintf("\x1b[200~%s\x1b[201~", c[0]), `(?s)\x1b\[\?2004l(.*)ended with (\d+)\.`)
		if got[2] != "0" || !regexp.MustCompile("(?s)"+c[1]).MatchString(got[1]) {
			t.Errorf("%s\nended with %s, and should print %s:\n%s", c[0], got[2], c[1], got[1])
		}
	}
}
