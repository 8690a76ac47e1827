package etcdview

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

// The roles of a [wire.Raft].
const (
	leader       = "leader"
	follower     = "follower"
	learner      = "learner"
	candidate    = "candidate"
	preCandidate = "pre-candidate"
)

// nobody is the ID in a vote that is not cast, or of a leader that is not known.
const nobody = "0"

// names holds members' names by their IDs.
type names map[string]string

func (n names) of(id string) string {
	if id == nobody {
		return ""
	}
	return cmp.Or(n[id], id)
}

func (n names) raft(s tap.RaftState) wire.Raft {
	role := map[string]string{"StateLeader": leader, "StateCandidate": candidate, "StatePreCandidate": preCandidate}[s.State]
	if s.Learner && role == "" {
		role = learner
	}
	return wire.Raft{Role: cmp.Or(role, follower), Term: s.Term, Leader: n.of(s.Lead), Vote: n.of(s.Vote)}
}

func hex(id uint64) string { return strconv.FormatUint(id, 16) }

// alarm matches an alarm among a status's errors. Protobuf's text varies its spaces on purpose.
var alarm = regexp.MustCompile(`alarm:\s*(\w+)`)

// assemble joins the members' answers, which need not agree.
func assemble(endpoints []Endpoint, answers []answer) wire.RaftCluster {
	listed := membership(answers)
	known := names{}
	var c wire.RaftCluster
	for i, e := range endpoints {
		m := wire.RaftMember{Name: e.Name, ID: answers[i].raft.ID, Absence: answers[i].absence, Learner: answers[i].raft.Learner, Outsider: len(listed) > 0}
		for _, l := range listed {
			if m.ID == hex(l.ID) || m.ID == "" && (l.Name == e.Name || slices.Contains(l.PeerURLs, e.PeerURL)) {
				m.ID, m.Learner, m.Outsider = hex(l.ID), l.IsLearner, false
				if m.Absence == down && l.Name == "" {
					m.Absence = notStarted
				}
			}
		}
		known[m.ID] = m.Name
		c.Members = append(c.Members, m)
	}
	for _, l := range listed {
		if id := hex(l.ID); known[id] == "" {
			// Its name, if it has one, may be in use by a process that has another ID.
			m := wire.RaftMember{Name: id, ID: id, Learner: l.IsLearner, Absence: down}
			if l.Name == "" {
				m.Absence = notStarted
			}
			known[id] = m.Name
			c.Members = append(c.Members, m)
		}
	}

	var latest *answer
	for i := range answers {
		a, m := &answers[i], &c.Members[i]
		if a.absence != "" {
			continue
		}
		m.Raft, m.Commit = new(known.raft(a.raft.RaftState)), a.raft.Commit
		m.Applied, m.Revision = a.status.RaftAppliedIndex, a.status.GetHeader().GetRevision()
		m.Size, m.InUse, m.Quota = a.status.DbSize, a.status.DbSizeInUse, a.status.DbSizeQuota
		for _, text := range a.status.Errors {
			// Each member lists the alarms of all, and any one of them stops its writes.
			if match := alarm.FindStringSubmatch(text); match != nil && !slices.Contains(m.Alarms, match[1]) {
				m.Alarms = append(m.Alarms, match[1])
			}
		}
		if m.Raft.Role == leader && !m.Outsider && (latest == nil || a.raft.Term > latest.raft.Term) {
			latest = a
		}
	}
	for i := range c.Members {
		m := &c.Members[i]
		if !m.Learner && !m.Outsider {
			c.Voters++
		}
		if latest == nil || m.Outsider {
			continue
		}
		from := known.of(latest.raft.ID)
		if p, ok := latest.raft.Progress[m.ID]; ok && m.Name != from {
			state := strings.ToLower(strings.TrimPrefix(p.State, "State"))
			m.Progress = &wire.RaftProgress{From: from, Match: p.Match, Behind: latest.raft.Commit - min(p.Match, latest.raft.Commit), State: state}
		}
		if !m.Learner && m.Raft != nil && m.Raft.Leader == from && m.Raft.Term == latest.raft.Term {
			c.Following++
		}
	}
	if c.Following > c.Voters/2 {
		c.Leader = known.of(latest.raft.ID)
	}
	return c
}

// membership is the list of members according to whoever is best informed.
func membership(answers []answer) (members []*pb.Member) {
	var best raftStatus
	for _, a := range answers {
		if a.members != nil && cmp.Or(cmp.Compare(a.raft.Term, best.Term), cmp.Compare(a.raft.Commit, best.Commit)) >= 0 {
			best, members = a.raft, a.members
		}
	}
	return members
}
