package sandbox

import (
	"path/filepath"
	"testing"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/raft/v3/raftpb"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"
)

func TestCommitLogKeepsEntriesBeyondTheMarkOnDisk(t *testing.T) {
	data := t.TempDir()
	metadata, err := proto.Marshal(&etcdserverpb.Metadata{NodeID: new(uint64(7))})
	if err != nil {
		t.Fatal(err)
	}
	log, err := wal.Create(zap.NewNop(), filepath.Join(data, "wal"), metadata)
	if err != nil {
		t.Fatal(err)
	}
	term := new(uint64(2))
	entries := []*raftpb.Entry{{Term: term, Index: new(uint64(1))}, {Term: term, Index: new(uint64(2))}}
	if err := log.Save(&raftpb.HardState{Term: term, Commit: new(uint64(1))}, entries); err != nil {
		t.Fatal(err)
	}
	if err := log.Close(); err != nil {
		t.Fatal(err)
	}
	want := progress{member: 7, term: 2, index: 2, committed: 1}
	if got := progressOf(data); got != want {
		t.Fatalf("the log is at %+v, want %+v", got, want)
	}
	if err := commitLog(data); err != nil {
		t.Fatal(err)
	}
	if want.committed = 2; progressOf(data) != want {
		t.Errorf("the log is at %+v, want %+v", progressOf(data), want)
	}
}
