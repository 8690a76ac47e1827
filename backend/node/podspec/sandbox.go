package podspec

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"controlplane.example/playground/backend/runtime"
)

const (
	clusterDomain = "cluster.local"
	// The limits of a DNS label, the kernel and the C library.
	labelLimit      = 63
	hostnameLimit   = 64
	nameserverLimit = 3
)

// Place is where a pod runs.
type Place struct {
	PodIP, NodeIP netip.Addr
	// ClusterDNS is zero if the cluster has none.
	ClusterDNS  netip.Addr
	Allocatable v1.ResourceList
}

// Sandbox describes pod's sandbox, but for its volumes.
func Sandbox(pod *v1.Pod, at Place) (runtime.SandboxSpec, error) {
	host, full := hostnames(pod)
	spec := runtime.SandboxSpec{
		Namespace: pod.Namespace, Name: pod.Name, UID: string(pod.UID), IP: at.PodIP, Hostname: host,
		Hosts: hosts(pod, at.PodIP), ResolvConf: resolvConf(pod, at),
		ShareProcesses: is(pod.Spec.ShareProcessNamespace, true),
	}
	if sc := pod.Spec.SecurityContext; sc != nil {
		spec.FSGroup = sc.FSGroup
	}
	if is(pod.Spec.SetHostnameAsFQDN, true) {
		if spec.Hostname = full; len(full) > hostnameLimit {
			return spec, fmt.Errorf("failed to construct FQDN from pod hostname and cluster domain, FQDN %s is too long (%d characters is the max, %d characters requested)",
				full, hostnameLimit, len(full))
		}
	}
	return spec, nil
}

// hostnames returns the same name twice for a pod that has no domain.
func hostnames(pod *v1.Pod) (short, full string) {
	short, override := cmp.Or(pod.Spec.Hostname, pod.Name), pod.Spec.HostnameOverride
	if override != nil {
		short = *override
	}
	if len(short) > labelLimit {
		short = strings.TrimRight(short[:labelLimit], "-.")
	}
	if override != nil || pod.Spec.Subdomain == "" {
		return short, short
	}
	return short, strings.Join([]string{short, pod.Spec.Subdomain, pod.Namespace, "svc", clusterDomain}, ".")
}

func hosts(pod *v1.Pod, ip netip.Addr) string {
	short, full := hostnames(pod)
	lines := []string{
		"# Kubernetes-managed hosts file.", "127.0.0.1\tlocalhost", "::1\tlocalhost ip6-localhost ip6-loopback",
		"fe00::0\tip6-localnet", "fe00::0\tip6-mcastprefix", "fe00::1\tip6-allnodes", "fe00::2\tip6-allrouters",
		strings.Join(slices.Compact([]string{ip.String(), full, short}), "\t"),
	}
	if len(pod.Spec.HostAliases) > 0 {
		lines = append(lines, "", "# Entries added by HostAliases.")
	}
	for _, alias := range pod.Spec.HostAliases {
		lines = append(lines, alias.IP+"\t"+strings.Join(alias.Hostnames, "\t"))
	}
	return strings.Join(lines, "\n") + "\n"
}

func resolvConf(pod *v1.Pod, at Place) string {
	var servers, searches, options []string
	switch policy := pod.Spec.DNSPolicy; {
	case policy == v1.DNSNone:
	case policy == v1.DNSDefault || !at.ClusterDNS.IsValid():
		// A node has no resolver, so under its settings no name resolves.
		servers = []string{at.NodeIP.String()}
	default:
		servers, options = []string{at.ClusterDNS.String()}, []string{"ndots:5"}
		searches = []string{pod.Namespace + ".svc." + clusterDomain, "svc." + clusterDomain, clusterDomain}
	}
	if own := pod.Spec.DNSConfig; own != nil {
		servers, searches = union(servers, own.Nameservers), union(searches, own.Searches)
		for _, option := range own.Options {
			options = slices.DeleteFunc(options, func(old string) bool { return strings.Split(old, ":")[0] == option.Name })
			text := option.Name
			if option.Value != nil && *option.Value != "" {
				text += ":" + *option.Value
			}
			options = append(options, text)
		}
	}
	var text string
	if len(searches) > 0 {
		text = "search " + strings.Join(searches, " ") + "\n"
	}
	for _, server := range servers[:min(len(servers), nameserverLimit)] {
		text += "nameserver " + server + "\n"
	}
	if len(options) > 0 {
		text += "options " + strings.Join(options, " ") + "\n"
	}
	return text
}

func union(list, more []string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
