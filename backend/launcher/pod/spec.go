package pod

import (
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"controlplane.example/playground/backend/launcher"
	"controlplane.example/playground/backend/launcher/inside"
)

const (
	instanceLabel      = "playground.controlplane.example/fleet"
	idLabel, roleLabel = "playground.controlplane.example/sandbox", "playground.controlplane.example/role"

	roleSandbox, roleChore = "sandbox", "chore"

	mainContainer, guardContainer = "sandbox", "network-test"
)

// How long the network must stay silent to count as closed. A learner waits for the first,
// which outlasts one lost packet.
const seatSilence, trialSilence = 1500 * time.Millisecond, 5 * time.Second

// milliCPURequest is about what a sandbox uses between its learner's commands.
const milliCPURequest = 100

// name is that of both the claim and the pod. A chore's pod has it too, so the API server
// itself keeps two pods from ever sharing the volume.
func (b *box) name() string { return "playground-" + b.Instance + "-" + b.id }

func (b *box) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: b.name(), Labels: map[string]string{instanceLabel: b.Instance, idLabel: b.id}}
}

func size(bytes int64) resource.Quantity { return *resource.NewQuantity(bytes, resource.BinarySI) }

func compute(milliCPU, memory int64) v1.ResourceList {
	return v1.ResourceList{v1.ResourceCPU: *resource.NewMilliQuantity(milliCPU, resource.DecimalSI), v1.ResourceMemory: size(memory)}
}

func unlessEmpty(name string) *string {
	if name == "" {
		return nil
	}
	return &name
}

func (b *box) claimSpec() *v1.PersistentVolumeClaim {
	return &v1.PersistentVolumeClaim{ObjectMeta: b.meta(), Spec: v1.PersistentVolumeClaimSpec{
		AccessModes: []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce}, StorageClassName: unlessEmpty(b.StorageClass),
		Resources: v1.VolumeResourceRequirements{Requests: v1.ResourceList{v1.ResourceStorage: size(b.Disk)}},
	}}
}

func (b *box) sandboxSpec() *v1.Pod {
	// A Pod has no fields for these. The kernel counts processes by user, who is this sandbox's own.
	limited := []string{
		"prlimit", fmt.Sprint("--nproc=", b.Processes), fmt.Sprint("--fsize=", b.Disk), fmt.Sprint("--nofile=", launcher.OpenFiles), "--core=0", "--",
	}
	pod := b.spec(roleSandbox, slices.Concat(limited, inside.Supervise(false)))
	b.guard(pod, seatSilence)
	return pod
}

// choreSpec waits for a command to be executed in it, since a log would mix that one's output
// with its errors. It ends by itself if the server is killed. Nothing of the learner's runs in it.
func (b *box) choreSpec() *v1.Pod {
	return b.spec(roleChore, []string{"tini", "--", "sleep", fmt.Sprint(launcher.Patience.Seconds())})
}

// guard keeps a pod from starting until its own network has been seen to be closed. The API
// server accepts a NetworkPolicy whether or not anything enforces it, on this node and by now.
func (b *box) guard(pod *v1.Pod, silence time.Duration) {
	pod.Spec.InitContainers = []v1.Container{b.container(guardContainer, inside.Sealed(silence))}
}

// spec is all that confines a pod, with container.
func (b *box) spec(role string, command []string) *v1.Pod {
	memory := func(name string, bytes int64) v1.Volume {
		return v1.Volume{Name: name, VolumeSource: v1.VolumeSource{EmptyDir: &v1.EmptyDirVolumeSource{Medium: v1.StorageMediumMemory, SizeLimit: new(size(bytes))}}}
	}
	main := b.container(mainContainer, command)
	main.VolumeMounts = []v1.VolumeMount{{Name: "data", MountPath: inside.Volume}, {Name: "run", MountPath: inside.RunDir}, {Name: "tmp", MountPath: inside.TempDir}}
	// The sandbox's own Kubernetes programs must not take this cluster for theirs.
	main.Env = []v1.EnvVar{{Name: "KUBERNETES_SERVICE_HOST"}, {Name: "KUBERNETES_SERVICE_PORT"}}
	user := new(launcher.User(b.id))
	pod := &v1.Pod{ObjectMeta: b.meta(), Spec: v1.PodSpec{
		Containers: []v1.Container{main}, Hostname: "playground", RuntimeClassName: unlessEmpty(b.RuntimeClass),
		// The server starts it again, in a new pod whose folders are empty.
		RestartPolicy: v1.RestartPolicyNever, TerminationGracePeriodSeconds: new(int64(launcher.StopGrace.Seconds())),
		AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
		// A look-up then fails at once, and does not wait for a server that it may not reach.
		DNSPolicy: v1.DNSNone, DNSConfig: &v1.PodDNSConfig{Nameservers: []string{"127.0.0.1"}},
		SecurityContext: &v1.PodSecurityContext{
			RunAsNonRoot: new(true), RunAsUser: user, RunAsGroup: user, FSGroup: user,
			// Otherwise each start would change the mode of every file.
			FSGroupChangePolicy: new(v1.FSGroupChangeOnRootMismatch),
			SeccompProfile:      &v1.SeccompProfile{Type: v1.SeccompProfileTypeRuntimeDefault},
		},
		Volumes: []v1.Volume{
			{Name: "data", VolumeSource: v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: b.name()}}},
			memory("run", launcher.RunSize), memory("tmp", launcher.TempSize),
		},
	}}
	pod.Labels[roleLabel] = role
	return pod
}

func (b *box) container(name string, command []string) v1.Container {
	return v1.Container{
		Name: name, Image: b.Image, ImagePullPolicy: v1.PullIfNotPresent, Command: command,
		Resources: v1.ResourceRequirements{Requests: compute(milliCPURequest, launcher.LeastMemory), Limits: compute(int64(b.CPUs*1000), b.Memory)},
		SecurityContext: &v1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &v1.Capabilities{Drop: []v1.Capability{"ALL"}},
		},
		// The kubelet mounts a file of the node's here that anyone may write to, so it goes out of the learner's reach.
		TerminationMessagePath: inside.RootsDir + "/termination-log", TerminationMessagePolicy: v1.TerminationMessageFallbackToLogsOnError,
	}
}
