package controlplane

import (
	"fmt"
	"path"
	"strings"

	etcdversion "go.etcd.io/etcd/api/v3/version"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/component-base/version"
	"sigs.k8s.io/yaml"

	"controlplane.example/playground/backend/pace"
	"controlplane.example/playground/backend/podnet"
	"controlplane.example/playground/backend/wire"
)

// Versions returns the versions of Kubernetes and etcd that are linked in.
func Versions() (kubernetes, etcd string) {
	return version.Get().GitVersion, "v" + etcdversion.Version
}

// IsBuiltIn reports whether a command starts one of the control plane's
// programs. Nothing else may become a process on the host.
func IsBuiltIn(command []string) bool {
	for _, c := range PossibleComponents() {
		if len(command) > 0 && command[0] == c.Program {
			return true
		}
	}
	return false
}

func (c Component) manifestFile() string {
	return path.Join(c.Node.Name, "manifests", c.Program+".yaml")
}

func (c Component) usualDataDir() string { return path.Join(c.Node.Name, "etcd") }

// cluster is the etcd cluster that a manifest speaks of.
type cluster struct {
	members []Component
	// state is "new" or "existing".
	state string
}

// manifest has no liveness probe, which would undo what a learner breaks. The
// image has no tag because the program is always the one in this binary.
func (c Component) manifest(ports Ports, etcd cluster) ([]byte, error) {
	container := v1.Container{
		Name: c.Program, Image: "playground/" + c.Program, ImagePullPolicy: v1.PullNever,
		Command: append([]string{c.Program}, c.flags(ports, etcd)...),
	}
	if c.Program == wire.ComponentAPIServer {
		container.ReadinessProbe = &v1.Probe{
			PeriodSeconds: 2, TimeoutSeconds: 15,
			ProbeHandler: v1.ProbeHandler{HTTPGet: &v1.HTTPGetAction{Scheme: v1.URISchemeHTTPS, Path: "/readyz", Port: intstr.FromInt(ports.Serving(c))}},
		}
	}
	return yaml.Marshal(v1.Pod{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{
			Name: c.Program, Namespace: metav1.NamespaceSystem,
			Labels: map[string]string{"component": c.Program, "tier": "control-plane"},
		},
		Spec: v1.PodSpec{HostNetwork: true, PriorityClassName: "system-node-critical", Containers: []v1.Container{container}},
	})
}

func (c Component) flags(ports Ports, etcd cluster) []string {
	switch c.Program {
	case Etcd:
		return c.etcdFlags(ports, etcd)
	case wire.ComponentAPIServer:
		return c.apiServerFlags(ports, etcd)
	case wire.ComponentControllerManager:
		return append(c.clientFlags(ports),
			"--cluster-signing-cert-file="+certFile(ClusterCA),
			"--cluster-signing-key-file="+keyFile(ClusterCA),
			"--root-ca-file="+certFile(ClusterCA),
			"--service-account-private-key-file="+keyFile("sa"),
			"--use-service-account-credentials=true",
			// Pods here change milliseconds apart. Unbatched, the controller would find
			// its cache stale and leave a ready pod out for a second.
			"--endpointslice-updates-batch-period=20ms",
			// 15s, 5m and 15s in production.
			"--horizontal-pod-autoscaler-sync-period=5s",
			"--horizontal-pod-autoscaler-downscale-stabilization=1m",
			"--pvclaimbinder-sync-period=5s",
			// 5s, 50s and 0.1 nodes a second in production.
			"--node-monitor-period=2s",
			"--node-monitor-grace-period=12s",
			"--node-eviction-rate=10",
		)
	default:
		return c.clientFlags(ports)
	}
}

func (c Component) etcdFlags(ports Ports, etcd cluster) []string {
	var peers []string
	for _, member := range etcd.members {
		peers = append(peers, member.Name+"="+member.PeerURL())
	}
	pair := "etcd/" + c.Name
	rhythm := []string{"--watch-progress-notify-interval=5s"}
	if pace.IsCrowded() {
		// The usual 5s and 100 ms are a quarter of an idle cluster's work. Elections take as long as ever.
		rhythm = []string{"--watch-progress-notify-interval=1m", "--heartbeat-interval=200"}
	}
	return append([]string{
		"--name=" + c.Name,
		"--data-dir=" + c.usualDataDir(),
		"--listen-client-urls=" + ports.URL(c),
		"--advertise-client-urls=" + ports.URL(c),
		fmt.Sprintf("--listen-peer-urls=https://127.0.0.1:%d", ports.Peer(c)),
		"--initial-advertise-peer-urls=" + c.PeerURL(),
		"--initial-cluster=" + strings.Join(peers, ","),
		"--initial-cluster-state=" + etcd.state,
		"--client-cert-auth=true",
		"--trusted-ca-file=" + certFile(EtcdCA),
		"--cert-file=" + certFile(pair),
		"--key-file=" + keyFile(pair),
		"--peer-client-cert-auth=true",
		"--peer-trusted-ca-file=" + certFile(EtcdCA),
		"--peer-cert-file=" + certFile(pair),
		"--peer-key-file=" + keyFile(pair),
		"--enable-grpc-gateway=false",
	}, rhythm...)
}

func (c Component) apiServerFlags(ports Ports, etcd cluster) []string {
	return append(c.servingFlags(ports, "apiserver"),
		"--advertise-address="+c.Node.Address.String(),
		"--endpoint-reconciler-type=none",
		"--allow-privileged=true",
		"--authorization-mode=Node,RBAC",
		"--enable-admission-plugins=NodeRestriction",
		"--etcd-servers="+strings.Join(ports.urls(etcd.members), ","),
		"--etcd-cafile="+certFile(EtcdCA),
		"--etcd-certfile="+certFile("apiserver-etcd-client"),
		"--etcd-keyfile="+keyFile("apiserver-etcd-client"),
		"--kubelet-certificate-authority="+certFile(ClusterCA),
		"--kubelet-client-certificate="+certFile(kubeletCaller),
		"--kubelet-client-key="+keyFile(kubeletCaller),
		"--kubelet-preferred-address-types=InternalIP",
		"--proxy-client-cert-file="+certFile("front-proxy-client"),
		"--proxy-client-key-file="+keyFile("front-proxy-client"),
		"--requestheader-client-ca-file="+certFile(FrontProxyCA),
		"--requestheader-allowed-names=front-proxy-client",
		"--requestheader-username-headers=X-Remote-User",
		"--requestheader-group-headers=X-Remote-Group",
		"--requestheader-extra-headers-prefix=X-Remote-Extra-",
		"--service-account-issuer=https://kubernetes.default.svc.cluster.local",
		"--service-account-key-file="+keyFile("sa"),
		"--service-account-signing-key-file="+keyFile("sa"),
		"--service-cluster-ip-range="+podnet.ServiceRange.String(),
		// Both 300 in production.
		"--default-not-ready-toleration-seconds=15",
		"--default-unreachable-toleration-seconds=15",
	)
}

// clientFlags are those of the scheduler and the controller manager.
func (c Component) clientFlags(ports Ports) []string {
	return append(c.servingFlags(ports, c.Program),
		"--kubeconfig="+c.kubeconfigFile(),
		"--authentication-kubeconfig="+c.kubeconfigFile(),
		"--authorization-kubeconfig="+c.kubeconfigFile(),
		"--authentication-skip-lookup=true",
		"--leader-elect=true",
		// Upstream's limits suit a large cluster, and would hold a burst of pods back.
		"--kube-api-qps=500",
		"--kube-api-burst=1000",
	)
}

func (c Component) servingFlags(ports Ports, pair string) []string {
	return []string{
		"--bind-address=127.0.0.1",
		fmt.Sprintf("--secure-port=%d", ports.Serving(c)),
		"--tls-cert-file=" + certFile(pair),
		"--tls-private-key-file=" + keyFile(pair),
		"--client-ca-file=" + certFile(ClusterCA),
	}
}

func (c Component) kubeconfigFile() string { return c.Program + ".conf" }
