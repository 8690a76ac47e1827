package picture

import (
	"context"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/apimachinery/pkg/util/wait"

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

// Follow feeds sink until ctx ends, through any outage of etcd.
func Follow(ctx context.Context, etcd *clientv3.Client, sink Sink) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		// A member that is cut off then ends the watch, instead of going quiet.
		ctx, cancel := context.WithCancel(clientv3.WithRequireLeader(ctx))
		defer cancel()
		if revision, objects, err := list(ctx, etcd); err == nil {
			sink.Replace(revision, objects)
			watch(ctx, etcd, revision, sink)
		}
	}, retry)
}

func list(ctx context.Context, etcd *clientv3.Client) (int64, []wire.Object, error) {
	var reads []clientv3.Op
	for _, prefix := range drawn {
		reads = append(reads, clientv3.OpGet(prefix, clientv3.WithPrefix()))
	}
	answer, err := etcd.Txn(ctx).Then(reads...).Commit()
	if err != nil {
		return 0, nil, err
	}
	var objects []wire.Object
	for _, read := range answer.Responses {
		for _, kv := range read.GetResponseRange().Kvs {
			if object := decode(string(kv.Key), kv.Value, kv.ModRevision); object != nil {
				objects = append(objects, *object)
			}
		}
	}
	return answer.Header.Revision, objects, nil
}

func watch(ctx context.Context, etcd *clientv3.Client, revision int64, sink Sink) {
	for batch := range etcd.Watch(ctx, "", clientv3.WithPrefix(), clientv3.WithRev(revision+1), clientv3.WithProgressNotify()) {
		if batch.Err() != nil || batch.Header.Revision < revision {
			return
		}
		for _, event := range batch.Events {
			revision = event.Kv.ModRevision
			store := wire.Store{Key: string(event.Kv.Key), Revision: revision, Deleted: event.Type == clientv3.EventTypeDelete}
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
