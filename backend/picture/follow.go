package picture

import (
	"context"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/util/wait"

	"controlplane.example/playground/backend/archive"
	"controlplane.example/playground/backend/wire"
)

const retry = 100 * time.Millisecond

// Sink receives etcd's contents and then each commit, in order of revision.
type Sink interface {
	// Replace comes first, and again whenever the watch had to start over. The
	// revision can then be lower than before, as after a restore.
	Replace(revision int64, objects []wire.Object)
	// Commit comes for every key. Change is nil for one that is not drawn.
	Commit(store wire.Store, change *wire.Change)
}

// Follow feeds kept and then sink until ctx ends, through any outage of etcd.
func Follow(ctx context.Context, etcd *clientv3.Client, kept *archive.Archive, sink Sink) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		// A member that is cut off then ends the watch, instead of going quiet.
		ctx, cancel := context.WithCancel(clientv3.WithRequireLeader(ctx))
		defer cancel()
		answer, err := etcd.Get(ctx, archive.Prefix, clientv3.WithPrefix())
		if err != nil {
			return
		}
		kept.Replace(answer.Header.Revision, answer.Kvs)
		var objects []wire.Object
		for _, kv := range answer.Kvs {
			if object := decode(string(kv.Key), kv.Value, kv.ModRevision); object != nil {
				objects = append(objects, *object)
			}
		}
		sink.Replace(answer.Header.Revision, objects)
		watch(ctx, etcd, answer.Header.Revision, kept, sink)
	}, retry)
}

func watch(ctx context.Context, etcd *clientv3.Client, revision int64, kept *archive.Archive, sink Sink) {
	for batch := range etcd.Watch(ctx, "", clientv3.WithPrefix(), clientv3.WithRev(revision+1), clientv3.WithProgressNotify()) {
		if batch.Err() != nil || batch.Header.Revision < revision {
			return
		}
		for _, event := range batch.Events {
			revision = event.Kv.ModRevision
			store := wire.Store{Key: string(event.Kv.Key), Revision: revision, Deleted: event.Type == clientv3.EventTypeDelete}
			kept.Commit(event.Kv, store.Deleted)
			var change *wire.Change
			if isDrawn(store.Key) {
				change = &wire.Change{Key: store.Key}
				if !store.Deleted {
					change.Object = decode(store.Key, event.Kv.Value, revision)
				}
			}
			sink.Commit(store, change)
		}
	}
}
