package policy

import (
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/yaml"
)

func peer(namespace, app, ip string) Peer {
	pod := &v1.Pod{Spec: v1.PodSpec{Containers: []v1.Container{{Ports: []v1.ContainerPort{{Name: "http", ContainerPort: 80}}}}}}
	pod.Namespace, pod.Labels = namespace, map[string]string{"app": app}
	return Peer{netip.MustParseAddr(ip), pod, map[string]string{"team": namespace}}
}

var (
	web     = peer("a", "web", "192.0.2.1")
	clients = []Peer{peer("a", "client", "192.0.2.2"), peer("a", "other", "192.0.2.3"), peer("b", "client", "192.0.2.4"), {IP: netip.MustParseAddr("192.0.2.200")}}
)

// rules maps the ingress of a policy on web to which of the clients get to port 80.
var rules = map[string]string{
	`[]`:   "----",
	`[{}]`: "++++",
	`[{from: [{podSelector: {matchLabels: {app: client}}}]}]`: "+---",
	`[{from: [{podSelector: {}}]}]`:                           "++--",
	`[{from: [{namespaceSelector: {}}]}]`:                     "+++-",
	`[{from: [{namespaceSelector: {matchLabels: {team: b}}, podSelector: {matchLabels: {app: other}}}]}]`:          "----",
	`[{from: [{namespaceSelector: {matchLabels: {team: b}}}, {podSelector: {matchLabels: {app: other}}}]}]`:        "-++-",
	`[{from: [{ipBlock: {cidr: 192.0.2.0/24, except: [192.0.2.2/31]}}]}]`:                                          "--++",
	`[{ports: [{port: 81}]}, {ports: [{port: 80, protocol: UDP}]}, {ports: [{port: https}]}]`:                      "----",
	`[{ports: [{port: http}], from: [{podSelector: {}}]}, {ports: [{port: 81}], from: [{namespaceSelector: {}}]}]`: "++--",
	`[{ports: [{port: 79, endPort: 80}]}]`:                                                                         "++++",
}

func parse(t *testing.T, spec string) *networkingv1.NetworkPolicy {
	var p networkingv1.NetworkPolicy
	if err := yaml.UnmarshalStrict([]byte("{metadata: {namespace: a}, spec: "+spec+"}"), &p); err != nil {
		t.Fatal(err)
	}
	return &p
}

func ingress(t *testing.T, rule string) *networkingv1.NetworkPolicy {
	return parse(t, "{podSelector: {matchLabels: {app: web}}, policyTypes: [Ingress], ingress: "+rule+"}")
}

func TestPoliciesAddUpAndTouchOnlyWhatTheySelect(t *testing.T) {
	texts := slices.Sorted(maps.Keys(rules))
	random := rand.New(rand.NewPCG(1, 0))
	for round := range 300 {
		// Each rule alone, and then sets of them.
		chosen := []string{texts[round%len(texts)]}
		for range min(round/len(texts), random.IntN(3)) {
			chosen = append(chosen, texts[random.IntN(len(texts))])
		}
		var policies []*networkingv1.NetworkPolicy
		for _, rule := range chosen {
			policies = append(policies, ingress(t, rule))
		}
		for i, client := range clients {
			want := slices.ContainsFunc(chosen, func(rule string) bool { return rules[rule][i] == '+' })
			in, out := Flow{client, web, v1.ProtocolTCP, 80}, Flow{web, client, v1.ProtocolTCP, 80}
			if Arrives(policies, in) != want || !Leaves(policies, in) || !Leaves(policies, out) || !Arrives(policies, out) {
				t.Fatalf("client %d, want %t, under %q", i, want, chosen)
			}
		}
	}
}

func TestEgressNamesThePortOfThePodThatIsCalled(t *testing.T) {
	policies := []*networkingv1.NetworkPolicy{parse(t, `{podSelector: {}, policyTypes: [Egress], egress: [{ports: [{port: http}]}]}`)}
	for flow, want := range map[*Flow]bool{
		{web, clients[2], v1.ProtocolTCP, 80}: true,
		{web, clients[2], v1.ProtocolTCP, 81}: false,
		{web, clients[3], v1.ProtocolTCP, 80}: false,
		{web, clients[2], "", 0}:              false,
		{clients[2], web, v1.ProtocolTCP, 81}: true,
	} {
		if Leaves(policies, *flow) != want {
			t.Errorf("%s to %s:%d: want %t", flow.From.IP, flow.To.IP, flow.Port, want)
		}
	}
}
