package pod

import (
	"errors"
	"net/netip"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"controlplane.example/playground/backend/node/podspec"
)

// state is all that a pod's status depends on.
type state struct {
	pod *v1.Pod
	// containers are in the order in which they start.
	containers []*container
	hostIP, ip netip.Addr
	startTime  metav1.Time
	hasSandbox bool
	// initialized is true once the init containers have let the others start.
	initialized bool
	// restartingAll is true while a restart rule has containers killed.
	restartingAll bool
	// finished is true once nothing runs or will run.
	finished bool
	// refusal is why no container may start.
	refusal error
	// failure is set when the node itself fails the pod.
	failure *failure
	// settled is the whole status of a pod that was rejected or came finished.
	settled *v1.PodStatus
}

// Identity tells pods apart even if one was copied within etcd, UID and all.
func Identity(pod *v1.Pod) string { return podspec.FullName(pod) }

func newState(pod *v1.Pod, cfg Config, now time.Time) state {
	s := state{hostIP: cfg.Node.Address, startTime: metav1.NewTime(now)}
	if pod.Status.StartTime != nil {
		s.startTime = *pod.Status.StartTime
	}
	if podutil.IsPodTerminal(pod) {
		s.settled = &pod.Status
	}
	if cfg.OnHost {
		s.ip = s.hostIP
	} else if ip, err := netip.ParseAddr(pod.Status.PodIP); err == nil {
		s.ip = ip
	}
	s.adopt(pod, cfg, now)
	s.initializeAnew()
	return s
}

// initializeAnew prepares for a new sandbox, in which the init containers run again.
func (s *state) initializeAnew() {
	if s.initialized = false; s.over() || s.pod.Spec.RestartPolicy == v1.RestartPolicyNever {
		return
	}
	for _, c := range s.containers {
		c.again = c.again || c.role == roleInit && c.succeeded()
	}
}

var errContainersChanged = errors.New("the pod is invalid: spec.containers: Forbidden: pod updates may not add, remove or rename containers")

// adopt moves to a newer version of the pod. The API lets ephemeral containers
// come, and images and resources change, which forgets earlier failures.
func (s *state) adopt(pod *v1.Pod, cfg Config, now time.Time) {
	if pod == s.pod {
		return
	}
	if s.pod, s.refusal = pod, nil; !cfg.OnHost {
		s.refusal = podspec.Check(pod, cfg.Static)
	}
	listed := listContainers(pod, now)
	same := func(a, b *container) bool { return a.spec.Name == b.spec.Name && a.role == b.role }
	known := len(s.containers)
	switch {
	case known <= len(listed) && slices.EqualFunc(s.containers, listed[:known], same) && (known == len(listed) || listed[known].role == roleEphemeral):
		s.containers = append(s.containers, listed[known:]...)
	case !s.anyRuns():
		s.containers = listed
	default:
		s.refusal = errContainersChanged
		return
	}
	for i, c := range s.containers {
		spec := listed[i].spec
		if spec.Image != c.spec.Image || !equality.Semantic.DeepEqual(spec.Resources, c.spec.Resources) {
			c.crashes, c.pulls, c.attempt = backOff{}, backOff{}, retry{}
		}
		c.spec = spec
	}
}

// listContainers returns pod's containers as a reboot would leave them.
func listContainers(pod *v1.Pod, now time.Time) (list []*container) {
	add := func(spec *v1.Container, role role, statuses []v1.ContainerStatus) {
		list = append(list, restoreContainer(spec, role, podutil.GetExistingContainerStatus(statuses, spec.Name), now))
	}
	for i := range pod.Spec.InitContainers {
		spec, role := &pod.Spec.InitContainers[i], roleInit
		if podutil.IsRestartableInitContainer(spec) {
			role = roleSidecar
		}
		add(spec, role, pod.Status.InitContainerStatuses)
	}
	for i := range pod.Spec.Containers {
		add(&pod.Spec.Containers[i], roleApp, pod.Status.ContainerStatuses)
	}
	for i := range pod.Spec.EphemeralContainers {
		spec := &pod.Spec.EphemeralContainers[i]
		add((*v1.Container)(&spec.EphemeralContainerCommon), roleEphemeral, pod.Status.EphemeralContainerStatuses)
		list[len(list)-1].target = spec.TargetContainerName
	}
	return list
}

func (s *state) container(name string) *container {
	for _, c := range s.containers {
		if c.spec.Name == name {
			return c
		}
	}
	return nil
}

func (s *state) anyRuns() bool {
	return slices.ContainsFunc(s.containers, func(c *container) bool { return c.run != nil })
}

// over reports whether the restart policies leave the pod nothing more to do.
func (s *state) over() bool {
	apps := 0
	for _, c := range s.containers {
		switch done := c.done(&s.pod.Spec); {
		case c.role == roleInit && done && !c.succeeded():
			return true
		case c.role == roleApp && !done:
			return false
		case c.role == roleApp:
			apps++
		}
	}
	return apps > 0
}

// conclude gives an end to every container whose turn had come.
func (s *state) conclude() {
	turn := true
	for _, c := range s.containers {
		if c.role == roleEphemeral {
			break
		}
		c.waiting, c.again = nil, false
		if c.ended == nil && turn {
			c.image = c.spec.Image
			c.ended = &v1.ContainerStateTerminated{
				ExitCode: 137, Reason: "ContainerStatusUnknown",
				Message: "The container could not be located when the pod was terminated",
			}
		}
		if c.role != roleApp && !s.initialized && !c.succeeded() {
			turn = false
		}
	}
	s.hasSandbox, s.restartingAll, s.finished = false, false, true
}
