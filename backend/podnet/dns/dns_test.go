package dns

import (
	"strings"
	"testing"

	"github.com/miekg/dns"
	v1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/yaml"

	"controlplane.example/playground/backend/podnet/service"
)

func TestRecordsFollowTheSpecification(t *testing.T) {
	var cluster struct {
		Services []*v1.Service
		Slices   []*discoveryv1.EndpointSlice
	}
	if err := yaml.Unmarshal([]byte(`
services:
- {metadata: {name: web, namespace: a}, spec: {clusterIP: 192.0.2.1, ports: [{name: http, port: 80, protocol: TCP}]}}
- {metadata: {name: db, namespace: a}, spec: {clusterIP: None}}
- {metadata: {name: empty, namespace: a}, spec: {clusterIP: None}}
- {metadata: {name: alias, namespace: a}, spec: {type: ExternalName, externalName: web.a.svc.cluster.local}}
- {metadata: {name: away, namespace: a}, spec: {type: ExternalName, externalName: db.example}}
slices:
- metadata: {namespace: a, labels: {kubernetes.io/service-name: db}}
  addressType: IPv4
  ports: [{name: sql, port: 5432}]
  endpoints:
  - {addresses: [192.0.2.10], hostname: db-0}
  - {addresses: [192.0.2.11]}
  - {addresses: [192.0.2.12], hostname: db-2, conditions: {ready: false}}
`), &cluster); err != nil {
		t.Fatal(err)
	}
	table := service.NewTable(cluster.Services, cluster.Slices)
	// A tilde stands for .a.svc.cluster.local.
	for question, want := range map[string]string{
		"A web~": "192.0.2.1", "A WEB~": "192.0.2.1", "AAAA web~": "",
		"A db~": "192.0.2.10, 192.0.2.11", "A db-0.db~": "192.0.2.10", "A 192-0-2-11.db~": "192.0.2.11",
		"A db-2.db~": "NXDOMAIN", "A empty~": "NXDOMAIN", "A none~": "NXDOMAIN", "A web.b.svc.cluster.local.": "NXDOMAIN",
		"A web.a~": "NXDOMAIN", "A www.example.": "NXDOMAIN",
		"A alias~": "web~, 192.0.2.1", "A away~": "db.example.",
		"SRV _http._tcp.web~": "0 100 80 web~", "SRV _http._udp.web~": "NXDOMAIN",
		"SRV _sql._tcp.db~":                "0 100 5432 db-0.db~, 0 100 5432 192-0-2-11.db~",
		"A 192-0-2-7.a.pod.cluster.local.": "192.0.2.7",
		"PTR 1.2.0.192.in-addr.arpa.":      "web~", "PTR 10.2.0.192.in-addr.arpa.": "db-0.db~",
	} {
		kind, name, _ := strings.Cut(strings.ReplaceAll(question, "~", ".a.svc.cluster.local."), " ")
		reply := Answer(table, new(dns.Msg).SetQuestion(name, dns.StringToType[kind]))
		var got []string
		for _, record := range reply.Answer {
			got = append(got, strings.ReplaceAll(strings.TrimPrefix(record.String(), record.Header().String()), ".a.svc.cluster.local.", "~"))
		}
		if reply.Rcode != dns.RcodeSuccess {
			got = append(got, dns.RcodeToString[reply.Rcode])
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: %q, want %q", question, got, want)
		}
	}
}
