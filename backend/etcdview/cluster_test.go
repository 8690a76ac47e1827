package etcdview

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"controlplane.example/playground/backend/tap"
)

func TestAssembleJoinsAnswersThatDisagree(t *testing.T) {
	three := []*pb.Member{{ID: 1, Name: "etcd-1"}, {ID: 2, Name: "etcd-2"}, {ID: 3, Name: "etcd-3"}}
	says := func(members []*pb.Member, id, term, lead int, state, progress string) answer {
		a := answer{members: members, status: &pb.StatusResponse{}}
		text := fmt.Sprintf(`{"id":"%x","term":%d,"vote":"0","commit":50,"lead":"%x","raftState":"State%s","progress":{%s}}`, id, term, lead, state, progress)
		if err := json.Unmarshal([]byte(text), &a.raft); err != nil {
			t.Fatal(err)
		}
		return a
	}
	grown := append(slices.Clone(three), &pb.Member{ID: 4, IsLearner: true, PeerURLs: []string{"peer-4"}}, &pb.Member{ID: 0xabc})
	gone := answer{absence: down}
	for name, c := range map[string]struct {
		answers []answer
		want    string
	}{
		"alone": {[]answer{says(three[:1], 1, 2, 1, "Leader", "")}, `"etcd-1" 1/1 leader`},
		"an old leader that is cut off": {
			[]answer{says(three, 1, 2, 1, "Leader", `"2":{"match":50}`), says(three, 2, 3, 3, "Follower", ""), says(three, 3, 3, 3, "Leader", `"1":{"match":43}`)},
			`"etcd-3" 2/3 leader-7 follower leader`,
		},
		"a leader that has not noticed that it is alone": {[]answer{says(three, 1, 2, 1, "Leader", ""), gone, {absence: silent}}, `"" 1/3 leader down silent`},
		"nobody": {[]answer{gone, gone}, `"" 0/2 down down`},
		"members that were added and never ran": {
			[]answer{says(grown, 1, 2, 1, "Leader", ""), says(grown, 2, 2, 1, "Follower", ""), gone, gone},
			`"" 2/4 leader follower down not started not started`,
		},
		"a member that was removed": {
			[]answer{says(three[:2], 1, 2, 1, "Leader", ""), says(three[:2], 2, 2, 1, "Follower", ""), gone}, `"etcd-1" 2/2 leader follower down(out)`,
		},
	} {
		var endpoints []Endpoint
		for i := range c.answers {
			endpoints = append(endpoints, Endpoint{Name: fmt.Sprint("etcd-", i+1), PeerURL: fmt.Sprint("peer-", i+1)})
		}
		cluster := assemble(endpoints, c.answers)
		got := fmt.Sprintf("%q %d/%d", cluster.Leader, cluster.Following, cluster.Voters)
		for _, m := range cluster.Members {
			if got += " " + m.Absence; m.Raft != nil {
				got += m.Raft.Role
			}
			if m.Progress != nil {
				got += fmt.Sprint("-", m.Progress.Behind)
			}
			if m.Outsider {
				got += "(out)"
			}
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestChronicleTellsAnElectionOnceAndInOrder(t *testing.T) {
	var chronicle Chronicle
	reports := map[string]tap.Vitals{}
	for _, step := range []struct {
		state tap.RaftState
		want  string
	}{
		{tap.RaftState{ID: "2", Term: 2, Vote: "1", Lead: "1", State: "StateFollower"}, ""},
		{tap.RaftState{ID: "1", Term: 2, Vote: "1", Lead: "1", State: "StateLeader"}, "etcd-1 wins the election for term 2 and becomes the leader. etcd-2 has voted for etcd-1, and follows it in term 2."},
		{tap.RaftState{ID: "1", Term: 2, Vote: "1", Lead: "1", State: "StateLeader"}, ""},
		{tap.RaftState{ID: "3", Term: 2, Vote: "0", Lead: "1", State: "StateFollower", Learner: true}, "etcd-3 copies the log of etcd-1 in term 2 as a learner, without a vote."},
		{tap.RaftState{ID: "3", Term: 2, Vote: "0", Lead: "1", State: "StateFollower"}, "etcd-3 is promoted to a voting member, and follows etcd-1."},
		{tap.RaftState{ID: "1", Term: 2, Vote: "1", Lead: "0", State: "StateFollower"}, "etcd-1 is no longer the leader, and knows of no other in term 2."},
		{tap.RaftState{ID: "3", Term: 2, Vote: "0", Lead: "0", State: "StatePreCandidate"}, "etcd-3 hears from no leader, and asks whether a majority would vote for it."},
		{tap.RaftState{ID: "2", Term: 3, Vote: "3", Lead: "3", State: "StateFollower"}, ""},
		{tap.RaftState{ID: "3", Term: 3, Vote: "3", Lead: "3", State: "StateLeader"}, "etcd-3 wins the election for term 3 and becomes the leader. etcd-2 has voted for etcd-3, and follows it in term 3."},
	} {
		reports["etcd-"+step.state.ID] = tap.Vitals{Raft: &step.state}
		var told []string
		for _, e := range chronicle.Changes(reports, false) {
			told = append(told, e.Summary)
		}
		if got := strings.Join(told, " "); got != step.want {
			t.Errorf("after %+v\n got %s\nwant %s", step.state, got, step.want)
		}
	}
}
