package archive

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"go.etcd.io/etcd/api/v3/mvccpb"
)

func TestItKeepsEveryPresentValueAndABoundedRunOfEarlierOnes(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		limit := random.IntN(8000)
		a := New(limit)
		present, written := map[string]*mvccpb.KeyValue{}, map[string][]int64{}
		for revision := int64(1); revision <= 200; revision++ {
			key := fmt.Sprint(Prefix, "pods/", random.IntN(8))
			kv := &mvccpb.KeyValue{Key: []byte(key), ModRevision: revision, Value: bytes.Repeat([]byte{byte(revision)}, random.IntN(300))}
			deleted := present[key] != nil && random.IntN(4) == 0
			if present[key], written[key] = kv, append(written[key], revision); deleted {
				delete(present, key)
			}
			if random.IntN(10) > 0 {
				a.Commit(kv, deleted)
				continue
			}
			var listed []*mvccpb.KeyValue
			for _, kv := range present {
				listed = append(listed, kv)
			}
			a.Replace(revision, listed)
		}

		items, superseded := a.Search(func(item Item) bool { return !item.Deleted }), 0
		for _, item := range items {
			if kv := present[item.Key]; kv == nil || !bytes.Equal(item.Value, kv.Value) {
				t.Fatalf("seed %d: %s is not as in etcd", seed, item.Key)
			}
		}
		for key, revisions := range written {
			history := a.History(key)
			for i, v := range history {
				if want := revisions[len(revisions)-len(history)+i]; v.Revision.Revision != want {
					t.Fatalf("seed %d: %s has revision %d in place of %d", seed, key, v.Revision.Revision, want)
				}
				if i < len(history)-1 || v.Value == nil {
					superseded += len(v.Value) + overhead
				}
			}
		}
		if len(items) != len(present) || superseded > limit || superseded <= limit-300-overhead {
			t.Fatalf("seed %d: %d of %d keys, and %d bytes of history under a limit of %d", seed, len(items), len(present), superseded, limit)
		}
	}
}
