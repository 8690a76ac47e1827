package etcdview

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc/status"

	"controlplane.example/playground/backend/wire"
)

const (
	maxKeys     = 100_000
	readTimeout = 5 * time.Second
	// keptFor is how long a listing is held at most.
	keptFor = 5 * time.Second
)

// problem is a state of etcd that keeps a valid question from being answered.
type problem string

func (p problem) Error() string { return string(p) }

// source is the member that a read goes to.
type source struct {
	*member
	name string
	// stale is true unless it is part of a quorum.
	stale bool
}

// pick finds the named member, or else the leader or the most recent survivor.
func (v *View) pick(ctx context.Context, name string) (source, error) {
	cluster, err := v.Cluster(ctx)
	if err != nil {
		return source{}, err
	}
	name = cmp.Or(name, cluster.Leader)
	var best *wire.RaftMember
	for i, m := range cluster.Members {
		if m.Name == name || name == "" && m.Raft != nil && (best == nil || m.Revision > best.Revision) {
			best = &cluster.Members[i]
		}
	}
	endpoints := v.Endpoints()
	at := slices.IndexFunc(endpoints, func(e Endpoint) bool { return best != nil && e.Name == best.Name })
	switch {
	case name == "" && best == nil:
		return source{}, problem("No member of etcd answers.")
	case at < 0:
		return source{}, problem(fmt.Sprintf("There is no member %.40q.", name))
	case best.Raft == nil:
		return source{}, problem(best.Name + " does not answer.")
	}
	m, err := v.member(endpoints[at])
	return source{m, best.Name, cluster.Leader == "" || best.Raft.Leader != cluster.Leader}, err
}

func (s source) read(ctx context.Context, request *pb.RangeRequest) (*pb.RangeResponse, error) {
	request.Serializable = true
	response, err := pb.NewKVClient(s.conn).Range(ctx, request)
	switch known := rpctypes.Error(err); {
	case err == nil:
		return response, nil
	case errors.Is(known, rpctypes.ErrCompacted):
		return nil, errCompacted
	case errors.Is(known, rpctypes.ErrFutureRev):
		return nil, problem(fmt.Sprintf("%s has not reached revision %d.", s.name, request.Revision))
	}
	return nil, problem(fmt.Sprintf("%s cannot be read: %s.", s.name, status.Convert(err).Message()))
}

const errCompacted = problem("That revision is compacted: etcd no longer has it.")

// bounds returns the member's latest revision, and the oldest that it can read or
// zero. etcd has no call for the second, but refuses to read before it.
func (s source) bounds(ctx context.Context) (latest, compacted int64, err error) {
	probe := func(revision int64) (*pb.RangeResponse, error) {
		return s.read(ctx, &pb.RangeRequest{Key: []byte{0}, CountOnly: true, Revision: revision})
	}
	now, err := probe(0)
	if err != nil {
		return 0, 0, err
	}
	latest = now.Header.Revision
	readable := func(revision int64) bool {
		_, failure := probe(revision)
		if !errors.Is(failure, errCompacted) {
			err = cmp.Or(err, failure)
		}
		return !errors.Is(failure, errCompacted)
	}
	compacted = s.compacted.Load()
	switch {
	case compacted > 1 && compacted <= latest && readable(compacted) && !readable(compacted-1):
	case readable(1):
		compacted = 0
	default:
		compacted = int64(sort.Search(int(latest), func(i int) bool { return i > 0 && readable(int64(i)) }))
	}
	s.compacted.Store(compacted)
	return latest, compacted, err
}

// listing is all keys at one revision.
type listing struct {
	revision, total int64
	entries         []entry
}

// list shares one reading of the keys among all who ask for the same revision.
func (s source) list(ctx context.Context, revision int64) (*listing, error) {
	if l := s.listing.Load(); l != nil && l.revision == revision {
		return l, nil
	}
	response, err := s.read(ctx, &pb.RangeRequest{Key: []byte{0}, RangeEnd: []byte{0}, KeysOnly: true, Limit: maxKeys, Revision: revision})
	if err != nil {
		return nil, err
	}
	l := &listing{revision: revision, total: response.Count, entries: make([]entry, len(response.Kvs))}
	for i, kv := range response.Kvs {
		l.entries[i] = entry{escape(kv.Key), kv.ModRevision}
	}
	slices.SortFunc(l.entries, func(a, b entry) int { return byKey(a, b.key) })
	s.listing.Store(l)
	// A restore can give the same revision other keys, and nobody may look again.
	time.AfterFunc(keptFor, func() { s.listing.Store(nil) })
	return l, nil
}

// Keys returns the visible rows of a member's key tree.
func (v *View) Keys(ctx context.Context, q wire.KeyQuery) (tree wire.KeyTree, err error) {
	if q.Revision < 0 {
		return tree, errors.New("a revision cannot be negative")
	}
	defer explain(&err, &tree.Problem)
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	s, err := v.pick(ctx, q.Member)
	if err != nil {
		return tree, err
	}
	tree.Member, tree.Stale = s.name, s.stale
	if tree.Revision, tree.Compacted, err = s.bounds(ctx); err != nil {
		return tree, err
	}
	if q.Revision != 0 && q.Revision < tree.Compacted {
		return tree, errCompacted
	}
	l, err := s.list(ctx, cmp.Or(q.Revision, tree.Revision))
	if err != nil {
		return tree, err
	}
	tree.Keys, tree.Unread = l.total, l.total-int64(len(l.entries))
	if at, found := slices.BinarySearchFunc(l.entries, q.Selected, byKey); found {
		tree.Selected = l.entries[at].revision
	}
	if strings.TrimSpace(q.Search) != "" {
		tree.Rows, tree.Matches = search(l.entries, q.Search, q.Open[""])
	} else {
		tree.Rows = appendRows(nil, l.entries, "", 0, q.Open)
	}
	return tree, nil
}

// explain moves a problem from an error into an answer.
func explain(err *error, text *string) {
	if p, ok := errors.AsType[problem](*err); ok {
		*err, *text = nil, string(p)
	}
}
