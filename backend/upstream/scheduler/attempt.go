package scheduler

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

func tapAttempts(s *scheduler.Scheduler, send func(tap.Record)) {
	schedule := s.SchedulePod
	s.SchedulePod = func(ctx context.Context, profile framework.Framework, state fwk.CycleState, queued *framework.QueuedPodInfo) (scheduler.ScheduleResult, error) {
		pod := queued.Pod
		e := wire.Event{
			Time: time.Now(), Stage: wire.StageSchedule, Outcome: wire.OutcomeOK,
			Actor: wire.ComponentScheduler, Component: wire.ComponentScheduler,
			Object: new(reference(pod)),
		}
		a := &attempt{Framework: profile, verdicts: map[string]wire.NodeVerdict{}}
		result, err := schedule(ctx, a, state, queued)
		e.Micros = time.Since(e.Time).Microseconds()

		var unfit *framework.FitError
		switch {
		case errors.As(err, &unfit):
			e.Outcome, e.Message = wire.OutcomeRefused, err.Error()
			a.addUnfiltered(unfit.Diagnosis)
		case err != nil:
			e.Outcome, e.Message = wire.OutcomeFailed, err.Error()
		case len(a.verdicts) == 1 && result.SuggestedHost == pod.Status.NominatedNodeName:
			e.Message = "The pod was nominated for this node, so no other was tried."
		case len(a.verdicts) == 1 && result.SuggestedHost == a.hint:
			e.Message = "The ranking for the previous, identical pod was reused (opportunistic batching), so no other node was tried."
		}
		e.Placement = &wire.Placement{Node: result.SuggestedHost, Nodes: []wire.NodeVerdict{}}
		for _, plugin := range profile.ListPlugins().Filter.Enabled {
			if state.GetSkipFilterPlugins().Has(plugin.Name) {
				e.Placement.Idle = append(e.Placement.Idle, plugin.Name)
			} else {
				e.Placement.Filters = append(e.Placement.Filters, plugin.Name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(a.verdicts)) {
			e.Placement.Nodes = append(e.Placement.Nodes, a.verdicts[name])
		}
		revision, _ := strconv.ParseInt(pod.ResourceVersion, 10, 64)
		send(tap.Record{Action: &tap.Action{Revision: revision, Event: e}})
		return result, err
	}
}

// attempt stands in for the pod's profile during one scheduling attempt.
type attempt struct {
	framework.Framework
	hint string

	// Nodes are filtered in parallel.
	mu       sync.Mutex
	verdicts map[string]wire.NodeVerdict
}

func (a *attempt) GetNodeHint(ctx context.Context, pod *v1.Pod, signature fwk.PodSignature, state fwk.CycleState, cycle int64) string {
	a.hint = a.Framework.GetNodeHint(ctx, pod, signature, state, cycle)
	return a.hint
}

func (a *attempt) RunFilterPluginsWithNominatedPods(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	status := a.Framework.RunFilterPluginsWithNominatedPods(ctx, state, pod, node)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.verdicts[node.Node().Name] = verdict(node.Node().Name, status)
	return status
}

func (a *attempt) RunScorePlugins(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) ([]fwk.NodePluginScores, *fwk.Status) {
	scored, status := a.Framework.RunScorePlugins(ctx, state, pod, nodes)
	for _, node := range scored {
		v := wire.NodeVerdict{Name: node.Name, Outcome: wire.OutcomeOK, Total: node.TotalScore}
		for _, score := range node.Scores {
			v.Scores = append(v.Scores, wire.Score{Plugin: score.Name, Score: score.Score})
		}
		a.verdicts[node.Name] = v
	}
	return scored, status
}

// addUnfiltered adds the nodes that a PreFilter plugin or an extender ruled out.
func (a *attempt) addUnfiltered(diagnosis framework.Diagnosis) {
	nodes, _ := a.SnapshotSharedLister().NodeInfos().List()
	for _, node := range nodes {
		name := node.Node().Name
		if status := diagnosis.NodeToStatus.Get(name); !status.IsSuccess() {
			_, filtered := a.verdicts[name]
			v := verdict(name, status)
			v.Early = !filtered
			a.verdicts[name] = v
		}
	}
}

func verdict(node string, status *fwk.Status) wire.NodeVerdict {
	if status.IsSuccess() {
		return wire.NodeVerdict{Name: node, Outcome: wire.OutcomeOK}
	}
	return wire.NodeVerdict{Name: node, Outcome: wire.OutcomeRefused, Plugin: status.Plugin(), Reason: status.Message()}
}
