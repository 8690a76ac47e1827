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

// site is one test's namespace.
type site struct {
	*testing.T
	p         *testbed.Playground
	namespace string
}

func newSite(t *testing.T, p *testbed.Playground) site { return site{t, p, p.Namespace(t)} }

// newWebSite has testbed.WebApp, from the images that every runtime has, and a pod called client.
func newWebSite(t *testing.T, p *testbed.Playground) site {
	s := newSite(t, p)
	s.apply(strings.NewReplacer("image: nginx:1.27", "image: nginx\n          imagePullPolicy: IfNotPresent", "replicas: 3", "replicas: 2").Replace(testbed.WebApp))
	s.apply(`{apiVersion: v1, kind: Pod, metadata: {name: client, labels: {role: client}}, spec: {terminationGracePeriodSeconds: 0,
  containers: [{name: c, image: busybox, imagePullPolicy: IfNotPresent, command: [sleep, "3600"]}]}}`)
	p.AwaitReplicas(t, s.namespace, 2)
	return s
}

func (s site) apply(manifest string) {
	s.Helper()
	s.p.Apply(s.T, s.namespace, manifest)
}

func (s site) kubectl(command string) string {
	s.Helper()
	return s.p.Run(s.T, append([]string{"kubectl", "-n", s.namespace}, strings.Fields(command)...)...)
}

func (s site) await(want, command string) {
	s.Helper()
	awaitOutput(s.T, s.p, want, "kubectl -n "+s.namespace+" "+command)
}

// sees waits until a script in a pod prints want.
func (s site) sees(pod, script, want string) {
	s.Helper()
	testbed.Eventually(s.T, func() error {
		out, err := s.p.Try("", "kubectl", "exec", "-n", s.namespace, pod, "--", "sh", "-c", "("+script+") 2>&1; true")
		if err == nil && !strings.Contains(out, want) {
			err = fmt.Errorf("%s printed %q, want %q", script, out, want)
		}
		return err
	})
}

const welcome = "Welcome to nginx!"

// fetch prints "dropped" if the connection gets no answer at all.
func fetch(address string) string {
	return "timeout 2 wget -qO- " + address + "; [ $? -gt 1 ] && echo dropped"
}

func TestATemporaryPodFetchesAServicesPage(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, p *testbed.Playground) {
		s := newWebSite(t, p)
		s.sees("client", fetch("web"), welcome)
		mustContain(t, s.kubectl("run tmp --image=busybox --rm -it --restart=Never -- wget -O- web"), welcome)
		firstEvent(t, traceOf(t, p, s.namespace), "proxy sync with a cause", func(e wire.Event) bool { return e.Stage == wire.StageProxy && e.Cause != "" })
	})
}

func TestEveryKindOfServiceCarriesTraffic(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, p *testbed.Playground) {
		s := newWebSite(t, p)
		s.kubectl("expose deployment web --name=headless --port=80 --cluster-ip=None")
		s.kubectl("expose deployment web --name=outside --port=8000 --target-port=80 --type=LoadBalancer")
		s.kubectl("create service clusterip empty --tcp=80")
		s.await("10.0.1.", "get service outside -o jsonpath={.status.loadBalancer.ingress[0].ip}")
		pods := strings.Fields(s.kubectl("get pods -l app=web -o jsonpath={..status.podIP}"))
		for _, address := range []string{
			pods[0], "headless", "web." + s.namespace + ".svc.cluster.local",
			s.kubectl("get service outside -o jsonpath={.status.loadBalancer.ingress[0].ip}:8000"),
			s.kubectl("get node cp-2 -o jsonpath={.status.addresses[0].address}") + s.kubectl("get service outside -o jsonpath=:{.spec.ports[0].nodePort}"),
		} {
			s.sees("client", fetch(address), welcome)
		}
		for _, pod := range pods {
			s.sees("client", "nslookup headless."+s.namespace+".svc.cluster.local", pod)
		}
		s.sees("client", fetch("empty"), "Connection refused")
		s.sees("client", fetch("nowhere"), "bad address")
		s.sees("client", "ping -c 1 "+pods[0], "1 packets received")
		s.sees("client", "hostname -i", s.kubectl("get pod client -o jsonpath={.status.podIP}"))
		mustContain(t, s.kubectl("logs -l app=web --tail=-1"), s.kubectl("get pod client -o jsonpath={.status.podIP}")+" ")
		mustContain(t, s.kubectl("get --raw /api/v1/namespaces/"+s.namespace+"/services/web:80/proxy/"), welcome)
		testbed.Need(t, "curl")
		typeIn(t, openSocket(t, p, "/api/terminal"), "curl -s web."+s.namespace, welcome)
	})
}

func TestNetworkPolicyDropsWhatItDoesNotAllow(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, p *testbed.Playground) {
		s := newWebSite(t, p)
		policy := func(name, spec string) {
			s.apply("{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: " + name + "}, spec: " + spec + "}")
		}
		policy("in", "{podSelector: {matchLabels: {app: web}}, ingress: [{from: [{podSelector: {matchLabels: {access: granted}}}]}]}")
		s.sees("client", fetch("web"), "dropped")
		s.kubectl("label pod client access=granted")
		s.sees("client", fetch("web"), welcome)

		// The usual mistake: an egress policy that forgets DNS.
		policy("out", "{podSelector: {}, policyTypes: [Egress], egress: [{to: [{podSelector: {}}]}]}")
		s.sees("client", fetch("web"), "dropped")
		s.sees("client", fetch(s.kubectl("get service web -o jsonpath={.spec.clusterIP}")), welcome)
		policy("dns", "{podSelector: {}, policyTypes: [Egress], egress: [{to: [{namespaceSelector: {}, podSelector: {matchLabels: {k8s-app: kube-dns}}}], ports: [{port: 53, protocol: UDP}]}]}")
		s.sees("client", fetch("web"), welcome)
	})
}

func TestPodCallsTheAPIAsItsServiceAccount(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, p *testbed.Playground) {
		s := newSite(t, p)
		s.apply(`{apiVersion: v1, kind: Pod, metadata: {name: client}, spec: {terminationGracePeriodSeconds: 0,
  containers: [{name: c, image: nginx, imagePullPolicy: IfNotPresent}]}}`)
		call := `cd /var/run/secrets/kubernetes.io/serviceaccount; curl -sS --cacert ca.crt -H "Authorization: Bearer $(cat token)" ` +
			`https://kubernetes.default.svc/api/v1/namespaces/$(cat namespace)/pods`
		s.sees("client", call, "system:serviceaccount:"+s.namespace+":default")
		s.kubectl("create rolebinding view --clusterrole=view --serviceaccount=" + s.namespace + ":default")
		s.sees("client", call, "PodList")
	})
}

// servingSecret makes a Secret with a key pair for the Service of the same name, and
// returns the CA bundle that trusts it.
func (s site) servingSecret(name string) string {
	certificate, key, err := cert.GenerateSelfSignedCertKey(name+"."+s.namespace+".svc", nil, nil)
	if err != nil {
		s.Fatal(err)
	}
	encode := base64.StdEncoding.EncodeToString
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s}, data: {tls.crt: %s, tls.key: %s}}`, name, encode(certificate), encode(key)))
	return encode(certificate)
}

// A real nginx plays the API, on a playground of its own: discovery is everyone's.
func TestAPIServerCallsAnAggregatedAPIInAPod(t *testing.T) {
	t.Parallel()
	testbed.NeedDocker(t)
	s := site{t, startOnDocker(t, t.TempDir()), "default"}
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: api}, data: {api.conf: 'server { listen 443 ssl;
  ssl_certificate /tls/tls.crt; ssl_certificate_key /tls/tls.key; location /apis/pod.example/v1 { return 200 "asked by $http_x_remote_user"; } }'}}
---
{apiVersion: v1, kind: Pod, metadata: {name: api, labels: {app: api}}, spec: {
  volumes: [{name: tls, secret: {secretName: api}}, {name: conf, configMap: {name: api}}],
  containers: [{name: c, image: nginx, imagePullPolicy: IfNotPresent, volumeMounts: [{name: tls, mountPath: /tls}, {name: conf, mountPath: /etc/nginx/conf.d}]}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: api}, spec: {selector: {app: api}, ports: [{port: 443}]}}
---
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.pod.example}, spec: {group: pod.example, version: v1,
  groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: api}, caBundle: %s}}`, s.servingSecret("api")))
	s.await("asked by kubernetes-admin", "get --raw /apis/pod.example/v1/things")
}

func TestAPIServerCallsAWebhookInAPod(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, p *testbed.Playground) {
		s := newSite(t, p)
		ca := s.servingSecret("hook")
		s.apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: hook, labels: {app: hook}}, spec: {volumes: [{name: tls, secret: {secretName: hook}}],
  containers: [{name: c, image: playground/demo, args: [webhook, --mode=deny], volumeMounts: [{name: tls, mountPath: /tls}]}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: hook}, spec: {selector: {app: hook}, ports: [{port: 443, targetPort: 8443}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: %[1]s},
  webhooks: [{name: hook.playground.example, clientConfig: {service: {namespace: %[1]s, name: hook}, caBundle: %[2]s},
    sideEffects: None, admissionReviewVersions: [v1], namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]}]}`, s.namespace, ca))
		refusedWith := func(want string) {
			testbed.Eventually(t, func() error {
				if _, err := p.Try("", "kubectl", "create", "secret", "generic", "s", "-n", s.namespace, "--dry-run=server"); err == nil || !strings.Contains(err.Error(), want) {
					return fmt.Errorf("want %q, got: %w", want, err)
				}
				return nil
			})
		}
		refusedWith(`admission webhook "hook.playground.example" denied the request`)
		s.kubectl("delete pod hook")
		refusedWith("connection refused")
	})
}

func TestUserTrafficEntersTheTrace(t *testing.T) {
	testbed.EachRuntime(t, func(t *testing.T, p *testbed.Playground) {
		s := newWebSite(t, p)
		if _, err := p.Try("", "traffic", "start", "web", "-n", s.namespace, "--port=81"); err == nil || !strings.Contains(err.Error(), "its ports are [80]") {
			t.Errorf("a wrong port got: %v", err)
		}
		p.Run(t, "traffic", "start", "web", "-n", s.namespace)
		lastSecond := func(succeeded int, message string) {
			testbed.Eventually(t, func() error {
				events := where(traceOf(t, p, s.namespace), func(e wire.Event) bool { return e.Traffic != nil })
				if n := len(events); n == 0 || events[n-1].Traffic.Succeeded != succeeded || !strings.Contains(events[n-1].Message, message) {
					return fmt.Errorf("the traffic so far is %+v", events)
				}
				return nil
			})
		}
		lastSecond(10, "")
		s.kubectl("scale deployment web --replicas=0")
		lastSecond(0, "connection refused")
		if totals := p.Status(t).Traffic; totals.Succeeded < 10 || totals.Failed < 10 {
			t.Errorf("the totals are %+v", totals)
		}
		if p.Run(t, "traffic", "stop"); p.Status(t).Traffic != nil {
			t.Error("the traffic goes on")
		}
	})
}
