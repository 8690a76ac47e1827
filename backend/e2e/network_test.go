package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"controlplane.example/playground/backend/testbed"
	"controlplane.example/playground/backend/wire"
)

// newWebSite has testbed.WebApp, from the images that every runtime has, and a pod called client.
func newWebSite(t *testing.T, p *testbed.Playground) testbed.Bench {
	s := testbed.NewBench(t, p)
	s.Deploy(strings.NewReplacer("image: nginx:1.27", "image: nginx\n          imagePullPolicy: IfNotPresent", "replicas: 3", "replicas: 2").Replace(testbed.WebApp))
	s.Deploy(`{apiVersion: v1, kind: Pod, metadata: {name: client, labels: {role: client}}, spec: {terminationGracePeriodSeconds: 0,
  containers: [{name: c, image: busybox, imagePullPolicy: IfNotPresent, command: [sleep, "3600"]}]}}`)
	p.AwaitReplicas(t, s.NS, 2)
	return s
}

const welcome = "Welcome to nginx!"

func TestATemporaryPodFetchesAServicesPage(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, p *testbed.Playground) {
		s := newWebSite(t, p)
		s.Sees("client", testbed.Fetch("web"), welcome)
		mustContain(t, s.Do("run tmp --image=busybox --rm -it --restart=Never -- wget -O- web"), welcome)
		firstEvent(t, traceOf(t, p, s.NS), "proxy sync with a cause", func(e wire.Event) bool { return e.Stage == wire.StageProxy && e.Cause != "" })
	})
}

func TestEveryKindOfServiceCarriesTraffic(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, p *testbed.Playground) {
		s := newWebSite(t, p)
		s.Do("expose deployment web --name=headless --port=80 --cluster-ip=None")
		s.Do("expose deployment web --name=outside --port=8000 --target-port=80 --type=LoadBalancer")
		s.Do("create service clusterip empty --tcp=80")
		s.AwaitText("10.0.1.", "get service outside -o jsonpath={.status.loadBalancer.ingress[0].ip}")
		pods := strings.Fields(s.Do("get pods -l app=web -o jsonpath={..status.podIP}"))
		for _, address := range []string{
			pods[0], "headless", "web." + s.NS + ".svc.cluster.local",
			s.Do("get service outside -o jsonpath={.status.loadBalancer.ingress[0].ip}:8000"),
			s.Do("get node cp-2 -o jsonpath={.status.addresses[0].address}") + s.Do("get service outside -o jsonpath=:{.spec.ports[0].nodePort}"),
		} {
			s.Sees("client", testbed.Fetch(address), welcome)
		}
		for _, pod := range pods {
			s.Sees("client", "nslookup headless."+s.NS+".svc.cluster.local", pod)
		}
		s.Sees("client", testbed.Fetch("empty"), "Connection refused")
		s.Sees("client", testbed.Fetch("nowhere"), "bad address")
		s.Sees("client", "ping -c 1 "+pods[0], "1 packets received")
		s.Sees("client", "hostname -i", s.Do("get pod client -o jsonpath={.status.podIP}"))
		mustContain(t, s.Do("logs -l app=web --tail=-1"), s.Do("get pod client -o jsonpath={.status.podIP}")+" ")
		mustContain(t, s.Do("get --raw /api/v1/namespaces/"+s.NS+"/services/web:80/proxy/"), welcome)
		testbed.Need(t, "curl")
		testbed.TypeIn(t, p.Socket(t, "/api/terminal"), "curl -s web."+s.NS, welcome)
	})
}

func TestNetworkPolicyDropsWhatItDoesNotAllow(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, p *testbed.Playground) {
		s := newWebSite(t, p)
		policy := func(name, spec string) {
			s.Deploy("{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: " + name + "}, spec: " + spec + "}")
		}
		policy("in", "{podSelector: {matchLabels: {app: web}}, ingress: [{from: [{podSelector: {matchLabels: {access: granted}}}]}]}")
		s.Sees("client", testbed.Fetch("web"), "dropped")
		s.Do("label pod client access=granted")
		s.Sees("client", testbed.Fetch("web"), welcome)

		// The usual mistake: an egress policy that forgets DNS.
		policy("out", "{podSelector: {}, policyTypes: [Egress], egress: [{to: [{podSelector: {}}]}]}")
		s.Sees("client", testbed.Fetch("web"), "dropped")
		s.Sees("client", testbed.Fetch(s.Do("get service web -o jsonpath={.spec.clusterIP}")), welcome)
		policy("dns", "{podSelector: {}, policyTypes: [Egress], egress: [{to: [{namespaceSelector: {}, podSelector: {matchLabels: {k8s-app: kube-dns}}}], ports: [{port: 53, protocol: UDP}]}]}")
		s.Sees("client", testbed.Fetch("web"), welcome)
	})
}

func TestPodCallsTheAPIAsItsServiceAccount(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, p *testbed.Playground) {
		s := testbed.NewBench(t, p)
		s.Deploy(`{apiVersion: v1, kind: Pod, metadata: {name: client}, spec: {terminationGracePeriodSeconds: 0,
  containers: [{name: c, image: nginx, imagePullPolicy: IfNotPresent}]}}`)
		call := `cd /var/run/secrets/kubernetes.io/serviceaccount; curl -sS --cacert ca.crt -H "Authorization: Bearer $(cat token)" ` +
			`https://kubernetes.default.svc/api/v1/namespaces/$(cat namespace)/pods`
		s.Sees("client", call, "system:serviceaccount:"+s.NS+":default")
		s.Do("create rolebinding view --clusterrole=view --serviceaccount=" + s.NS + ":default")
		s.Sees("client", call, "PodList")
	})
}

// servingSecret makes a Secret with a key pair for the Service of the same name, and
// returns the CA bundle that trusts it.
func servingSecret(s testbed.Bench, name string) string {
	certificate, key, err := cert.GenerateSelfSignedCertKey(name+"."+s.NS+".svc", nil, nil)
	if err != nil {
		s.T.Fatal(err)
	}
	encode := base64.StdEncoding.EncodeToString
	s.Deploy(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s}, data: {tls.crt: %s, tls.key: %s}}`, name, encode(certificate), encode(key)))
	return encode(certificate)
}

// A real nginx plays the API, on a playground of its own: discovery is everyone's.
func TestAPIServerCallsAnAggregatedAPIInAPod(t *testing.T) {
	t.Parallel()
	testbed.NeedDocker(t)
	s := testbed.StartBench(t, "docker")
	s.Deploy(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: api}, data: {api.conf: 'server { listen 443 ssl;
  ssl_certificate /tls/tls.crt; ssl_certificate_key /tls/tls.key; location /apis/pod.example/v1 { return 200 "asked by $http_x_remote_user"; } }'}}
---
{apiVersion: v1, kind: Pod, metadata: {name: api, labels: {app: api}}, spec: {
  volumes: [{name: tls, secret: {secretName: api}}, {name: conf, configMap: {name: api}}],
  containers: [{name: c, image: nginx, imagePullPolicy: IfNotPresent, volumeMounts: [{name: tls, mountPath: /tls}, {name: conf, mountPath: /etc/nginx/conf.d}]}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: api}, spec: {selector: {app: api}, ports: [{port: 443}]}}
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.pod.example}, spec: {group: pod.example, version: v1,
  groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: api}, caBundle: %s}}`, servingSecret(s, "api")))
	s.AwaitText("asked by kubernetes-admin", "get --raw /apis/pod.example/v1/things")
}

func TestAPIServerCallsAWebhookInAPod(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, p *testbed.Playground) {
		s := testbed.NewBench(t, p)
		ca := servingSecret(s, "hook")
		s.Deploy(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: hook, labels: {app: hook}}, spec: {volumes: [{name: tls, secret: {secretName: hook}}],
  containers: [{name: c, image: playground/demo, args: [webhook, --mode=deny], volumeMounts: [{name: tls, mountPath: /tls}]}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: hook}, spec: {selector: {app: hook}, ports: [{port: 443, targetPort: 8443}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: %[1]s},
  webhooks: [{name: hook.playground.example, clientConfig: {service: {namespace: %[1]s, name: hook}, caBundle: %[2]s},
    sideEffects: None, admissionReviewVersions: [v1], namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]}]}`, s.NS, ca))
		refusedWith := func(want string) {
			testbed.Eventually(t, func() error {
				if _, err := p.Try("", "kubectl", "create", "secret", "generic", "s", "-n", s.NS, "--dry-run=server"); err == nil || !strings.Contains(err.Error(), want) {
					return fmt.Errorf("want %q, got: %w", want, err)
				}
				return nil
			})
		}
		refusedWith(`admission webhook "hook.playground.example" denied the request`)
		s.Do("delete pod hook")
		refusedWith("connection refused")
	})
}

func TestUserTrafficEntersTheTrace(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, p *testbed.Playground) {
		s := newWebSite(t, p)
		if _, err := p.Try("", "traffic", "start", "web", "-n", s.NS, "--port=81"); err == nil || !strings.Contains(err.Error(), "its ports are [80]") {
			t.Errorf("a wrong port got: %v", err)
		}
		p.Run(t, "traffic", "start", "web", "-n", s.NS)
		lastSecond := func(succeeded int, message string) {
			testbed.Eventually(t, func() error {
				events := where(traceOf(t, p, s.NS), func(e wire.Event) bool { return e.Traffic != nil })
				if n := len(events); n == 0 || events[n-1].Traffic.Succeeded != succeeded || !strings.Contains(events[n-1].Message, message) {
					return fmt.Errorf("the traffic so far is %+v", events)
				}
				return nil
			})
		}
		lastSecond(10, "")
		s.Do("scale deployment web --replicas=0")
		lastSecond(0, "connection refused")
		// On a busy machine, a second can hold fewer than ten requests.
		testbed.Eventually(t, func() error {
			if totals := p.Status(t).Traffic; totals.Succeeded < 10 || totals.Failed < 10 {
				return fmt.Errorf("the totals are %+v", totals)
			}
			return nil
		})
		if p.Run(t, "traffic", "stop"); p.Status(t).Traffic != nil {
			t.Error("the traffic goes on")
		}
	})
}
