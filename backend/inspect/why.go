package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"controlplane.example/playground/backend/wire"
)

// inquiry finds the first thing that stands between a pod and readiness, in the order
// of a pod's life. Each answer comes with the observations that it rests on.
type inquiry struct {
	pod     *v1.Pod
	events  []wire.Remark
	victims []wire.Link
	// present is false for an earlier revision, of which only the pod itself is known.
	present bool
	node    *v1.Node
	around  Surroundings

	facts []wire.Fact
	try   string
}

func (q *inquiry) note(source, format string, args ...any) {
	q.facts = append(q.facts, wire.Fact{Source: source, Text: fmt.Sprintf(format, args...)})
}

func (q *inquiry) kubectl(verb string) string {
	return fmt.Sprintf("kubectl %s %s -n %s", verb, q.pod.Name, q.pod.Namespace)
}

func (q *inquiry) why() *wire.Why {
	q.try = q.kubectl("describe pod")
	answer := ""
	for _, check := range []func() string{q.atBreakpoint, q.leaving, q.finished, q.unplaced, q.nodeTrouble, q.containers, q.gated} {
		if answer = check(); answer != "" {
			break
		}
	}
	return &wire.Why{Answer: answer, Facts: q.facts, Try: q.try}
}

func (q *inquiry) atBreakpoint() string {
	held, ok := q.around.Held(wire.ObjectRef{Kind: "Pod", Namespace: q.pod.Namespace, Name: q.pod.Name})
	if !ok || !q.present {
		return ""
	}
	q.note("Step mode", "%s", held.Summary)
	return "Its next change waits at one of your breakpoints."
}

func (q *inquiry) leaving() string {
	if q.pod.DeletionTimestamp == nil {
		return ""
	}
	q.note("metadata.deletionTimestamp", "%s", q.pod.DeletionTimestamp.UTC().Format("15:04:05 MST"))
	q.noteCondition(v1.DisruptionTarget)
	switch {
	case q.nodeTrouble() != "":
		if q.node == nil {
			return "It is being deleted, and its Node is gone. The pod garbage collector removes it."
		}
		return fmt.Sprintf("It is being deleted, and waits for the kubelet on %s to confirm that it has stopped. That node is not ready.", q.pod.Spec.NodeName)
	case len(q.pod.Finalizers) > 0:
		q.note("metadata.finalizers", "%s", strings.Join(q.pod.Finalizers, ", "))
		return "It is being deleted, and stays until its finalizers are removed."
	}
	return "It is being deleted. The kubelet stops its containers, and then removes it."
}

func (q *inquiry) finished() string {
	if !podutil.IsPodTerminal(q.pod) {
		return ""
	}
	q.note("status.phase", "%s", q.pod.Status.Phase)
	if q.pod.Status.Reason != "" {
		q.note("status.reason", "%s: %s", q.pod.Status.Reason, q.pod.Status.Message)
		return fmt.Sprintf("Its kubelet ended it (%s). A failed pod never runs again.", q.pod.Status.Reason)
	}
	for _, status := range slices.Concat(q.pod.Status.InitContainerStatuses, q.pod.Status.ContainerStatuses) {
		q.noteExit(status.Name, status.State.Terminated)
	}
	q.try = q.kubectl("logs")
	if q.pod.Status.Phase == v1.PodSucceeded {
		return "It has finished: every container exited with 0. A finished pod is not ready, and nothing is wrong."
	}
	return "A container failed, and the pod's restart policy does not start it again."
}

func (q *inquiry) unplaced() string {
	if q.pod.Spec.NodeName != "" {
		return ""
	}
	q.note("spec.nodeName", "empty")
	if gates := q.pod.Spec.SchedulingGates; len(gates) > 0 {
		q.note("spec.schedulingGates", "%s", gates[0].Name)
		return "It has a scheduling gate, so the scheduler does not try to place it."
	}
	tried := q.noteCondition(v1.PodScheduled)
	if name := q.pod.Spec.SchedulerName; name != v1.DefaultSchedulerName && !tried {
		q.note("spec.schedulerName", "%s", name)
		return fmt.Sprintf("It asks for a scheduler named %q, and none of that name has tried to place it.", name)
	}
	if q.present && q.schedulerDown() {
		q.try = "playground status"
		return "No scheduler is at work, so nothing tries to place it."
	}
	q.noteQueue()
	_, scheduled := podutil.GetPodCondition(&q.pod.Status, v1.PodScheduled)
	nominated := q.pod.Status.NominatedNodeName
	if nominated != "" {
		q.note("status.nominatedNodeName", "%s", nominated)
	}
	switch {
	case tried && scheduled.Reason != v1.PodReasonUnschedulable:
		return "The scheduler's last try ended in an error, and it tries again."
	case nominated != "" && len(q.victims) > 0:
		for _, victim := range q.victims {
			q.note("Event Preempted", "on Pod %s", victim.Object.Name)
		}
		return fmt.Sprintf("It fits on %s once pods of lower priority have gone, and waits for them to stop.", nominated)
	case nominated != "":
		return fmt.Sprintf("The scheduler means to place it on %s, and has not bound it yet.", nominated)
	case tried:
		return "The scheduler tried every node, and none fits."
	}
	return "The scheduler has not reported on it yet."
}

func (q *inquiry) schedulerDown() bool {
	if q.around.Queues.Running {
		return false
	}
	for _, c := range q.around.Components {
		if c.Program == wire.ComponentScheduler {
			q.note(c.Name, "%s: %s", c.State, cmp.Or(c.Message, "it does not hold the Lease yet"))
		}
	}
	return true
}

func (q *inquiry) noteQueue() {
	for meaning, queue := range map[string]wire.Queue{
		"active: it is tried next":                                  q.around.Queues.Active,
		"back-off: it is tried again within seconds":                q.around.Queues.Backoff,
		"unschedulable: it is tried again when the cluster changes": q.around.Queues.Unschedulable,
	} {
		if q.present && slices.ContainsFunc(queue.Pods, func(p wire.ObjectRef) bool { return p.UID == string(q.pod.UID) }) {
			q.note("Scheduler's queue", "%s", meaning)
		}
	}
}

func (q *inquiry) nodeTrouble() string {
	name := q.pod.Spec.NodeName
	if !q.present || name == "" {
		return ""
	}
	if q.node == nil {
		q.note("spec.nodeName", "%s", name)
		q.try = "kubectl get nodes"
		return fmt.Sprintf("It is bound to %s, and there is no such Node.", name)
	}
	for _, c := range q.node.Status.Conditions {
		if c.Type == v1.NodeReady && c.Status != v1.ConditionTrue {
			q.note("Node "+name, "Ready is %s: %s", c.Status, c.Message)
			q.try = "kubectl describe node " + name
			return fmt.Sprintf("Its node, %s, is not ready. The API cannot tell whether its containers still run.", name)
		}
	}
	return ""
}

func (q *inquiry) gated() string {
	for _, gate := range q.pod.Spec.ReadinessGates {
		if _, c := podutil.GetPodCondition(&q.pod.Status, gate.ConditionType); c == nil || c.Status != v1.ConditionTrue {
			q.note("spec.readinessGates", "%s is not true", gate.ConditionType)
			return "Its containers are ready, and it waits for a readiness gate."
		}
	}
	q.noteCondition(v1.PodReady)
	return "Its containers are ready, and its kubelet has not yet reported the pod so."
}

// noteCondition notes a condition that gives a reason.
func (q *inquiry) noteCondition(kind v1.PodConditionType) bool {
	_, c := podutil.GetPodCondition(&q.pod.Status, kind)
	if c != nil && c.Reason != "" {
		q.note("Condition "+string(kind), "%s", cmp.Or(c.Message, c.Reason))
	}
	return c != nil && c.Reason != ""
}
