package etcdview

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

// keptChanges is how many events a Chronicle remembers.
const keptChanges = 60

// Chronicle turns the members' reports of their Raft state into events. The zero
// value is ready to use.
type Chronicle struct {
	mu     sync.Mutex
	told   map[string]wire.Raft
	recent []wire.Event
}

// Changes takes the latest report of each member, and returns an event for each
// that has a new role, term or leader. A leader comes before its followers.
func (c *Chronicle) Changes(reports map[string]tap.Vitals, background bool) []wire.Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.told == nil {
		c.told = map[string]wire.Raft{}
	}
	known := names{}
	for name, report := range reports {
		known[report.Raft.ID] = name
	}
	var events []wire.Event
	for _, name := range slices.Sorted(maps.Keys(reports)) {
		now, before := known.raft(*reports[name].Raft), c.told[name]
		if now.Role == before.Role && now.Term == before.Term && now.Leader == before.Leader {
			continue
		}
		// The leader's own report is on its way.
		if lead := reports[now.Leader].Raft; now.Leader != "" && (lead == nil || lead.Term < now.Term || lead.Term == now.Term && lead.Lead != lead.ID) {
			continue
		}
		c.told[name] = now
		e := wire.Event{
			Time: reports[name].Time, Stage: wire.StageRaft, Outcome: wire.OutcomeOK, Actor: name, Component: name,
			Raft: &now, Summary: summarize(name, before, now), Background: background,
		}
		if now.Role == leader {
			events = slices.Insert(events, 0, e)
		} else {
			events = append(events, e)
		}
	}
	c.recent = append(c.recent, events...)
	c.recent = c.recent[max(0, len(c.recent)-keptChanges):]
	return events
}

// Recent returns the latest events, oldest first.
func (c *Chronicle) Recent() []wire.Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.recent)
}

func summarize(name string, before, now wire.Raft) string {
	switch {
	case now.Role == leader:
		return fmt.Sprintf("%s wins the election for term %d and becomes the leader.", name, now.Term)
	case now.Role == candidate:
		return fmt.Sprintf("%s stands for election in term %d and asks for votes.", name, now.Term)
	case now.Role == preCandidate:
		return name + " hears from no leader, and asks whether a majority would vote for it."
	case now.Leader == "" && before.Role == leader:
		return fmt.Sprintf("%s is no longer the leader, and knows of no other in term %d.", name, now.Term)
	case now.Leader == "" && now.Vote != "" && now.Term != before.Term && before.Role != "":
		return fmt.Sprintf("%s votes for %s in term %d, and has no leader yet.", name, now.Vote, now.Term)
	case now.Leader == "":
		return fmt.Sprintf("%s knows of no leader in term %d.", name, now.Term)
	case now.Role == learner:
		return fmt.Sprintf("%s copies the log of %s in term %d as a learner, without a vote.", name, now.Leader, now.Term)
	case before.Role == learner:
		return fmt.Sprintf("%s is promoted to a voting member, and follows %s.", name, now.Leader)
	case before.Role == leader:
		return fmt.Sprintf("%s is no longer the leader, and follows %s in term %d.", name, now.Leader, now.Term)
	case now.Vote == now.Leader && now.Term != before.Term:
		return fmt.Sprintf("%s has voted for %s, and follows it in term %d.", name, now.Leader, now.Term)
	}
	return fmt.Sprintf("%s follows %s in term %d.", name, now.Leader, now.Term)
}
