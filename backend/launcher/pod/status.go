package pod

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"

	"controlplane.example/playground/backend/launcher/inside"
)

// hopeless are the reasons to wait that do not pass by themselves, or not soon.
var hopeless = []string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError"}

func isOver(pod *v1.Pod) bool {
	return pod.DeletionTimestamp != nil || pod.Status.Phase == v1.PodSucceeded || pod.Status.Phase == v1.PodFailed
}

// isLiveSandbox is true of a supervisor's pod that runs, or is about to. Pod may be nil.
func isLiveSandbox(pod *v1.Pod) bool {
	return pod != nil && pod.Labels[roleLabel] == roleSandbox && !isOver(pod)
}

// state is empty until the kubelet has told of the container.
func state(pod *v1.Pod, container string) v1.ContainerState {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if status.Name == container {
			return status.State
		}
	}
	return v1.ContainerState{}
}

// hasStarted fails for a pod that never will.
func (f *fleet) hasStarted(pod *v1.Pod) (bool, error) {
	if isOver(pod) {
		return false, cmp.Or(f.whyEnded(pod), errors.New("the pod ended as it started"))
	}
	for _, container := range []string{guardContainer, mainContainer} {
		if waiting := state(pod, container).Waiting; waiting != nil && slices.Contains(hopeless, waiting.Reason) {
			return false, fmt.Errorf("%s: %s", waiting.Reason, waiting.Message)
		}
	}
	return state(pod, mainContainer).Running != nil, nil
}

// whyPending is the most that a pod's status says of its delay.
func whyPending(pod *v1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == v1.PodScheduled && condition.Status == v1.ConditionFalse {
			return condition.Message
		}
	}
	if waiting := cmp.Or(state(pod, guardContainer).Waiting, state(pod, mainContainer).Waiting); waiting != nil {
		return cmp.Or(waiting.Message, waiting.Reason)
	}
	return "no node has begun to start it"
}

// whyEnded is nil for a pod that ended cleanly, or has not.
func (f *fleet) whyEnded(pod *v1.Pod) error {
	if pod.Status.Reason != "" {
		return fmt.Errorf("%s: %s", pod.Status.Reason, pod.Status.Message)
	}
	if guard := state(pod, guardContainer).Terminated; guard != nil && guard.ExitCode != 0 {
		return inside.Failure([]byte(guard.Message), fmt.Sprintf("the test of the pod's network ended with code %d", guard.ExitCode))
	}
	if main := state(pod, mainContainer).Terminated; main != nil {
		return f.Ended(int(main.ExitCode), main.Reason == "OOMKilled", []byte(main.Message))
	}
	return nil
}
