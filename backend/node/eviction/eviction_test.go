package eviction

import (
	"math/rand"
	"testing"
	"testing/quick"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/kubernetes/pkg/apis/scheduling"
)

func candidate(usedMi, requestMi int64, priority int32) Candidate {
	requests := v1.ResourceList{v1.ResourceMemory: *resource.NewQuantity(requestMi<<20, resource.BinarySI)}
	return Candidate{
		Pod:    &v1.Pod{Spec: v1.PodSpec{Priority: &priority, Containers: []v1.Container{{Name: "c", Resources: v1.ResourceRequirements{Requests: requests}}}}},
		Memory: map[string]int64{"c": usedMi << 20},
	}
}

func TestVictimsComeInTheKubeletsOrderFromAnyList(t *testing.T) {
	order := []Candidate{candidate(50, 0, 0), candidate(500, 490, 0), candidate(900, 0, 10), candidate(90, 100, -5), candidate(100, 100, 0), candidate(5, 100, 0)}
	critical := candidate(4000, 0, scheduling.SystemCriticalPriority)
	property := func(seed int64, skip uint8) bool {
		left := order[int(skip)%len(order):]
		pods := append([]Candidate{critical}, left...)
		rand.New(rand.NewSource(seed)).Shuffle(len(pods), func(i, j int) { pods[i], pods[j] = pods[j], pods[i] })
		return pods[Victim(pods)].Pod == left[0].Pod
	}
	if err := quick.Check(property, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
	if Victim([]Candidate{critical}) != -1 {
		t.Error("a critical pod is evicted")
	}
}

func TestMessage(t *testing.T) {
	const want = "The node was low on resource: memory. Threshold quantity: 100Mi, available: 20Mi. " +
		"Container c was using 300Mi, request is 64Mi, has larger consumption of memory. "
	if got := Message(candidate(300, 64, 0), 20<<20); got != want {
		t.Error(got)
	}
}
