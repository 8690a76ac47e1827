package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.uber.org/zap"

	"controlplane.example/playground/backend/checkpoint"
	"controlplane.example/playground/backend/controlplane"
)

// progress is how far a Raft log has come.
type progress struct{ term, index, committed uint64 }

// progressOf reads the log in the data of a member that does not run. One that
// cannot be read has come nowhere.
func progressOf(data string) progress {
	dir := filepath.Join(data, "wal")
	snapshots, err := wal.ValidSnapshotEntries(zap.NewNop(), dir)
	if err != nil || len(snapshots) == 0 {
		return progress{}
	}
	start := snapshots[len(snapshots)-1]
	log, err := wal.OpenForRead(zap.NewNop(), dir, start)
	if err != nil {
		return progress{}
	}
	defer log.Close()
	_, state, entries, err := log.ReadAll()
	switch {
	case err != nil:
		return progress{}
	case len(entries) == 0:
		return progress{start.GetTerm(), start.GetIndex(), state.GetCommit()}
	}
	last := entries[len(entries)-1]
	return progress{last.GetTerm(), last.GetIndex(), state.GetCommit()}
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
