package etcdview

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"sort"
	"strings"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"sigs.k8s.io/yaml"

	"controlplane.example/playground/backend/stored"
	"controlplane.example/playground/backend/wire"
)

const (
	maxRaw, maxDecoded         = 64 << 10, 256 << 10
	usualVersions, maxVersions = 20, 1000
)

// Value returns one version of a key, and the key's history from etcd's own store.
// A key that was deleted and made again has one history for each life.
func (v *View) Value(ctx context.Context, q wire.ValueQuery) (value wire.KeyValue, err error) {
	key, err := unescape(q.Key)
	if err != nil {
		return value, err
	}
	if len(key) == 0 || q.Revision < 0 {
		return value, errors.New("name a key, and no negative revision")
	}
	defer explain(&err, &value.Problem)
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	s, err := v.pick(ctx, q.Member)
	if err != nil {
		return value, err
	}
	latest, compacted, err := s.bounds(ctx)
	if err != nil {
		return value, err
	}
	at := func(revision int64, keyOnly bool) (*mvccpb.KeyValue, error) {
		response, err := s.read(ctx, &pb.RangeRequest{Key: key, Revision: revision, KeysOnly: keyOnly})
		return cmp.Or(response.GetKvs()...), err
	}
	// The version that was current at the compaction survives it, however old.
	revision := max(cmp.Or(q.Revision, latest), compacted)
	kv, err := at(revision, false)
	switch {
	case err != nil:
		return value, err
	case q.Revision != 0 && q.Revision < compacted && (kv == nil || kv.ModRevision > q.Revision):
		return value, errCompacted
	case kv == nil:
		return value, problem("There is no such key at this revision.")
	}
	value = describe(kv, q.ManagedFields)
	value.Compacted = compacted
	if kv.Version > 1 && kv.ModRevision > compacted {
		if previous, _ := at(kv.ModRevision-1, false); previous != nil {
			value.Previous = describe(previous, q.ManagedFields).Decoded
		}
	}

	ended := func(revision int64) bool {
		then, failure := at(revision, true)
		err = cmp.Or(err, failure)
		return then.GetCreateRevision() != kv.CreateRevision
	}
	if ended(latest) {
		value.Deleted = revision + int64(sort.Search(int(latest-revision), func(i int) bool { return ended(revision + int64(i)) }))
		latest = value.Deleted - 1
	}
	for err == nil {
		var version *mvccpb.KeyValue
		if version, err = at(latest, true); version == nil {
			break
		}
		value.History = append(value.History, wire.KeyVersion{Revision: version.ModRevision, Version: version.Version})
		if latest = version.ModRevision - 1; version.Version == 1 || latest < compacted {
			value.Lost = version.Version - 1
			break
		}
		if len(value.History) >= min(max(q.Versions, usualVersions), maxVersions) {
			value.Older = version.Version - 1
			break
		}
	}
	return value, err
}

func describe(kv *mvccpb.KeyValue, managedFields bool) wire.KeyValue {
	account := stored.Explain(string(kv.Key), kv.Value)
	value := wire.KeyValue{
		Revision: kv.ModRevision, Created: kv.CreateRevision, Version: kv.Version,
		Raw: base64.StdEncoding.EncodeToString(kv.Value[:min(len(kv.Value), maxRaw)]), Size: len(kv.Value),
		Encoding: account.Encoding, Explanation: account.Explanation,
	}
	if kv.Lease != 0 {
		value.Lease = hex(uint64(kv.Lease))
	}
	if o := account.Object; o != nil {
		value.Object = &wire.ObjectRef{Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName(), UID: string(o.GetUID())}
		if !managedFields {
			o.SetManagedFields(nil)
		}
		text, err := yaml.Marshal(o.Object)
		if err != nil {
			value.Explanation += " It cannot be shown as YAML: " + err.Error()
		}
		value.Decoded, value.Cut = strings.ToValidUTF8(string(text[:min(len(text), maxDecoded)]), ""), len(text) > maxDecoded
	}
	return value
}
