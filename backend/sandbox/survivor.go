package sandbox

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/etcd/server/v3/storage/wal/walpb"
	"go.etcd.io/raft/v3/raftpb"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"controlplane.example/playground/backend/checkpoint"
	"controlplane.example/playground/backend/controlplane"
)

// progress is how far a member's Raft log has come.
type progress struct{ member, term, index, committed uint64 }

// readLog opens the log in the data of a member that does not run, and lends it to use.
func readLog(data string, open func(*zap.Logger, string, *walpb.Snapshot) (*wal.WAL, error), use func(*wal.WAL, *raftpb.HardState, progress) error) (err error) {
	dir := filepath.Join(data, "wal")
	snapshots, err := wal.ValidSnapshotEntries(zap.NewNop(), dir)
	if err != nil || len(snapshots) == 0 {
		return cmp.Or(err, wal.ErrSnapshotNotFound)
	}
	start := snapshots[len(snapshots)-1]
	log, err := open(zap.NewNop(), dir, start)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	metadata, state, entries, err := log.ReadAll()
	var owner etcdserverpb.Metadata
	if err := cmp.Or(err, proto.Unmarshal(metadata, &owner)); err != nil {
		return err
	}
	p := progress{owner.GetNodeID(), start.GetTerm(), start.GetIndex(), state.GetCommit()}
	if len(entries) > 0 {
		last := entries[len(entries)-1]
		p.term, p.index = last.GetTerm(), last.GetIndex()
	}
	return use(log, state, p)
}

// progressOf takes a log that cannot be read to have come nowhere.
func progressOf(data string) (found progress) {
	_ = readLog(data, wal.OpenForRead, func(_ *wal.WAL, _ *raftpb.HardState, p progress) error {
		found = p
		return nil
	})
	return found
}

// commitLog marks a whole log as committed, as its member would if it were elected.
// A forced cluster drops the rest, and the mark on disk lags behind acknowledged writes.
func commitLog(data string) error {
	// A kill can tear the last record. If it cannot be mended, reading says why.
	wal.Repair(zap.NewNop(), filepath.Join(data, "wal"))
	return readLog(data, wal.Open, func(log *wal.WAL, state *raftpb.HardState, p progress) error {
		return log.Save(&raftpb.HardState{Term: state.Term, Vote: state.Vote, Commit: &p.index}, nil)
	})
}

// outvoted reports whether the intact members can never be a quorum, by etcd's own
// roster. Members without a quorum serve nobody after a restart, so silence counts too.
func (w wiper) outvoted(ctx context.Context, intact []controlplane.Component) bool {
	for _, c := range intact {
		voters, votes := 0, 0
		if w.askMember(ctx, c, func(ctx context.Context, etcd *clientv3.Client) error {
			roster, err := etcd.MemberList(ctx, clientv3.WithSerializable())
			if err != nil {
				return err
			}
			for _, member := range roster.Members {
				if !member.IsLearner {
					if voters++; slices.Contains(intact, w.ownerOf(member)) {
						votes++
					}
				}
			}
			return nil
		}) == nil {
			return votes <= voters/2
		}
	}
	if len(intact) <= len(w.plane.Members())/2 {
		return true
	}
	// They may only just have been started.
	_, err := w.findLeader(ctx)
	return err != nil
}

// chooseSurvivor returns the intact member with the longest log, unless a wiped one's
// spare has commits beyond it. No member may be running.
func (w wiper) chooseSurvivor(intact, wiped []controlplane.Component) (survivor controlplane.Component, _ error) {
	var best progress
	for _, c := range intact {
		if p := progressOf(filepath.Join(w.plane.DataDir(c), "member")); p.term > best.term || p.term == best.term && p.index > best.index {
			survivor, best = c, p
		}
	}
	for _, c := range wiped {
		if p := progressOf(filepath.Join(w.Dir, spareOf(c))); p.committed > best.index || slices.Contains(wiped, survivor) && p.index > best.index {
			survivor, best = c, p
		}
	}
	if best.index == 0 {
		return survivor, errors.New(`no member has any data left; restore a snapshot, or run "playground reset"`)
	}
	return survivor, nil
}

// restoreSpare copies, so that an attempt which fails can be made again.
func (w wiper) restoreSpare(c controlplane.Component) error {
	return w.withData(c, func(root *os.Root, data string) error {
		if err := errors.Join(root.RemoveAll(data), root.MkdirAll(filepath.Dir(data), 0o700)); err != nil {
			return err
		}
		return checkpoint.Copy(filepath.Join(w.Dir, spareOf(c)), filepath.Join(w.Dir, data), func(string) bool { return false })
	})
}
