package apiserver

import (
	"cmp"
	"context"
	"path"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"

	"controlplane.example/playground/backend/wire"
)

// tappedOptions puts a tappedStorage in front of each resource's storage.
type tappedOptions struct {
	generic.RESTOptionsGetter
	taps *taps
}

func (t tappedOptions) GetRESTOptions(resource schema.GroupResource, example runtime.Object) (generic.RESTOptions, error) {
	options, err := t.RESTOptionsGetter.GetRESTOptions(resource, example)
	if err != nil {
		return options, err
	}
	build := options.Decorator
	options.Decorator = func(config *storagebackend.ConfigForResource, prefix string, key func(runtime.Object) (string, error),
		newObject, newList func() runtime.Object, attributes storage.AttrFunc, triggers storage.IndexerFuncs, indexers *cache.Indexers,
	) (storage.Interface, factory.DestroyFunc, error) {
		// Built-in objects carry no kind in memory, but their type has its name.
		object := newObject()
		t.taps.kinds.Store(resource, cmp.Or(object.GetObjectKind().GroupVersionKind().Kind, reflect.TypeOf(object).Elem().Name()))
		inner, destroy, err := build(config, prefix, key, newObject, newList, attributes, triggers, indexers)
		return &tappedStorage{Interface: inner, taps: t.taps, root: path.Join("/", config.Prefix)}, destroy, err
	}
	return options, nil
}

type tappedStorage struct {
	storage.Interface
	taps *taps
	// root goes before every key in etcd.
	root string
}

func (s *tappedStorage) Create(ctx context.Context, key string, object, out runtime.Object, ttl uint64) error {
	err := s.Interface.Create(ctx, key, object, out, ttl)
	if err == nil {
		s.report(ctx, key, out, 0, wire.Store{Created: true})
	}
	return err
}

func (s *tappedStorage) GuaranteedUpdate(ctx context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, try storage.UpdateFunc, cached runtime.Object,
) error {
	var previous int64
	var wasMarked bool
	err := s.Interface.GuaranteedUpdate(ctx, key, out, ignoreNotFound, preconditions,
		func(current runtime.Object, meta storage.ResponseMeta) (runtime.Object, *uint64, error) {
			previous, wasMarked = int64(meta.ResourceVersion), isMarked(current)
			return try(current, meta)
		}, cached)
	if err == nil {
		s.report(ctx, key, out, previous, wire.Store{Created: previous == 0, Marked: !wasMarked && isMarked(out)})
	}
	return err
}

func (s *tappedStorage) Delete(ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions,
	validate storage.ValidateObjectFunc, cached runtime.Object, options storage.DeleteOptions,
) error {
	err := s.Interface.Delete(ctx, key, out, preconditions, validate, cached, options)
	if err == nil {
		s.report(ctx, key, out, 0, wire.Store{Deleted: true})
	}
	return err
}

func isMarked(object runtime.Object) bool {
	m, ok := object.(metav1.Object)
	return ok && m.GetDeletionTimestamp() != nil
}

// report records a storage call that returned stored. An update that changes
// nothing never reaches etcd, and leaves the previous revision in place.
func (s *tappedStorage) report(ctx context.Context, key string, stored runtime.Object, previous int64, store wire.Store) {
	revision := s.revisionOf(stored)
	for seen := s.taps.revision.Load(); seen < revision && !s.taps.revision.CompareAndSwap(seen, revision); {
		seen = s.taps.revision.Load()
	}
	w := writeFrom(ctx)
	if w == nil {
		return
	}
	store.Key, store.Revision = path.Join(s.root, key), revision
	e := wire.Event{Stage: wire.StageStore, Outcome: wire.OutcomeOK, Store: &store}
	if revision == previous {
		e.Outcome, e.Message, e.Store.Revision = wire.OutcomeSkipped, "nothing changed", 0
	}
	w.identify(stored)
	w.commit(e)
}

func (s *tappedStorage) revisionOf(object runtime.Object) int64 {
	revision, _ := s.Versioner().ObjectResourceVersion(object)
	return int64(revision)
}
