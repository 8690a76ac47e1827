package podspec

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"controlplane.example/playground/backend/node/object"
)

// parse applies no defaults.
func parse(t *testing.T, spec string) *v1.Pod {
	t.Helper()
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "p", UID: "uid"}}
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &pod.Spec); err != nil {
		t.Fatal(err)
	}
	return pod
}

var inputs = Inputs{
	Place:   Place{PodIP: netip.MustParseAddr("10.244.1.2"), NodeIP: netip.MustParseAddr("10.0.0.11"), ClusterDNS: netip.MustParseAddr("10.96.0.10")},
	Volumes: map[string]bool{"v": false},
	Objects: func(object.Kind, string, *bool) (object.Data, error) {
		return object.Data{Values: map[string]string{"PORT": "80"}, Binary: map[string][]byte{"BLOB": nil}}, nil
	},
}

func TestRefusalsNameTheField(t *testing.T) {
	with := func(fields string) string { return "containers: [{name: a, image: x, " + fields + "}]" }
	for spec, want := range map[string]string{
		with("securityContext: {capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}, seccompProfile: {type: RuntimeDefault}}"): "<nil>",

		"hostNetwork: true, hostPID: true, hostIPC: true, " + with(""):    "support spec.hostNetwork, spec.hostPID, spec.hostIPC",
		"securityContext: {sysctls: [{name: a, value: b}]}, " + with(""):  "spec.securityContext.sysctls",
		with("securityContext: {privileged: true}"):                       "spec.containers[0].securityContext.privileged",
		with("securityContext: {capabilities: {add: [cap_sys_admin]}}"):   "capabilities.add (SYS_ADMIN)",
		with("securityContext: {capabilities: {add: [ALL]}}"):             "capabilities.add (ALL)",
		with("securityContext: {seccompProfile: {type: Unconfined}}"):     "securityContext.seccompProfile",
		with("securityContext: {appArmorProfile: {type: Unconfined}}"):    "securityContext.appArmorProfile",
		with("volumeDevices: [{name: v, devicePath: /dev/v}]"):            "spec.containers[0].volumeDevices",
		with("volumeMounts: [{name: v, mountPath: /v, subPath: ../etc}]"): "subPath",
		"containers: [{name: ../a, image: x}]":                            "spec.containers[0].name",
		"":                                                                "spec.containers: Required value",
	} {
		if got := fmt.Sprint(Check(parse(t, spec), false)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", spec, got, want)
		}
	}
}

func TestEnvironmentAndExpansion(t *testing.T) {
	pod := parse(t, `containers: [{name: a, args: ["$(URL)", "$$(URL)", "$(MISSING)"], resources: {limits: {memory: 64Mi}},
  envFrom: [{prefix: C_, configMapRef: {name: settings}}], env: [
  {name: EARLY, value: "$(IP)"}, {name: IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}, {name: URL, value: "$(IP):$(C_PORT)"},
  {name: MB, valueFrom: {resourceFieldRef: {resource: limits.memory, divisor: 1Mi}}},
  {name: MISSING, valueFrom: {secretKeyRef: {name: s, key: none, optional: true}}}]}]`)
	spec, err := Container(pod, &pod.Spec.Containers[0], inputs)
	const want = "[C_PORT=80 EARLY=$(IP) IP=10.244.1.2 MB=64 URL=10.244.1.2:80] [10.244.1.2:80 $(URL) $(MISSING)]"
	if got := fmt.Sprint(spec.Env, spec.Args); err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestOnlyServicesOfTheNamespaceAndTheAPIAreLinked(t *testing.T) {
	in := inputs
	for _, name := range []string{"default/kubernetes", "default/other", "ns/web"} {
		s := &v1.Service{Spec: v1.ServiceSpec{ClusterIP: "10.96.0.1", Ports: []v1.ServicePort{{Port: 80}}}}
		s.Namespace, s.Name, _ = strings.Cut(name, "/")
		in.Services = append(in.Services, s)
	}
	for links, want := range map[string]string{"true": "[KUBERNETES WEB]", "false": "[KUBERNETES]"} {
		pod := parse(t, "enableServiceLinks: "+links+", containers: [{name: a}]")
		spec, _ := Container(pod, &pod.Spec.Containers[0], in)
		for i, pair := range spec.Env {
			spec.Env[i], _, _ = strings.Cut(pair, "_")
		}
		if got := fmt.Sprint(slices.Compact(spec.Env)); got != want {
			t.Errorf("links %s: %s", links, got)
		}
	}
}

func TestExpansionCannotFillMemory(t *testing.T) {
	pod := parse(t, "containers: [{name: a, env: [{name: A, value: x}"+strings.Repeat(`, {name: A, value: "$(A)$(A)"}`, 64)+"]}]")
	if _, err := Container(pod, &pod.Spec.Containers[0], inputs); !errors.Is(err, errTooLong) {
		t.Errorf("got %v", err)
	}
}

func TestConfigErrors(t *testing.T) {
	const escape = `env: [{name: UP, value: ..}], volumeMounts: [{name: v, mountPath: /v, subPathExpr: `
	for _, c := range []struct{ fields, imageUser, want string }{
		{"securityContext: {runAsNonRoot: true}", "", "image will run as root"},
		{"securityContext: {runAsNonRoot: true}", "nginx", "non-numeric user (nginx)"},
		{"securityContext: {runAsNonRoot: true}", "101:0", "<nil>"},
		{"securityContext: {runAsNonRoot: true, runAsUser: 0}", "101", "breaks non-root policy"},
		{"securityContext: {runAsNonRoot: true, runAsUser: 5}", "", "<nil>"},
		{escape + `"a/$(UP)/b"}]`, "", "must not contain '..'"},
		{escape + `"$(NONE)"}]`, "", "missing value for NONE"},
	} {
		pod, in := parse(t, "containers: [{name: a, "+c.fields+"}]"), inputs
		in.ImageUser = c.imageUser
		if _, err := Container(pod, &pod.Spec.Containers[0], in); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestNamesAndResolver(t *testing.T) {
	for spec, want := range map[string]string{
		"": "\tp\nsearch ns.svc.cluster.local svc.cluster.local cluster.local\nnameserver 10.96.0.10\noptions ndots:5\n",
		`dnsConfig: {searches: [svc.cluster.local, x], options: [{name: ndots, value: "2"}, {name: edns0}]}`: "cluster.local x\nnameserver 10.96.0.10\noptions ndots:2 edns0\n",
		"dnsPolicy: None, dnsConfig: {nameservers: [10.96.0.53]}":                                            "\tp\nnameserver 10.96.0.53\n",
		"hostname: h, subdomain: s":                        "10.244.1.2\th.s.ns.svc.cluster.local\th\n",
		"hostAliases: [{ip: 10.1.1.1, hostnames: [a, b]}]": "\n# Entries added by HostAliases.\n10.1.1.1\ta\tb\n",
	} {
		if got, err := Sandbox(parse(t, spec), inputs.Place); err != nil || !strings.Contains(got.Hosts+got.ResolvConf, want) {
			t.Errorf("%s: %v\n%s%s", spec, err, got.Hosts, got.ResolvConf)
		}
	}
}
