// Package inspect answers the inspector's questions about objects, from the archive
// and the trace. It calls neither the API server nor etcd.
package inspect

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/lru"

	"controlplane.example/playground/backend/archive"
	"controlplane.example/playground/backend/stored"
	"controlplane.example/playground/backend/trace"
	"controlplane.example/playground/backend/wire"
)

// attemptsKept is how many pods' latest scheduling attempts are remembered.
const attemptsKept = 2000

// Inspector is safe for any goroutine.
type Inspector struct {
	Archive *archive.Archive
	// attempts maps a pod's UID to a *wire.Event.
	attempts *lru.Cache
}

// New returns an inspector with an empty archive.
func New() *Inspector {
	return &Inspector{Archive: archive.New(archive.Retained), attempts: lru.New(attemptsKept)}
}

// Witness takes an event of the trace, which must not change afterwards.
func (in *Inspector) Witness(e *wire.Event) {
	switch {
	case e.Placement != nil:
		in.attempts.Add(e.Object.UID, e)
	case e.Store != nil && e.Store.Revision != 0:
		action := strings.TrimSpace(e.Verb + " " + e.Subresource)
		in.Archive.Sign(e.Store.Key, wire.Revision{Revision: e.Store.Revision, Author: trace.Author(e), Action: action, Request: e.Request})
	}
}

// found is a decoded item of the archive.
type found struct {
	archive.Item
	*unstructured.Unstructured
}

func (f found) link() wire.Link {
	return wire.Link{Key: f.Key, Object: wire.ObjectRef{Kind: f.GetKind(), Namespace: f.GetNamespace(), Name: f.GetName(), UID: string(f.GetUID())}}
}

// as converts an object to its Go type. Fields that do not fit are left empty.
func as[T any](object *unstructured.Unstructured) *T {
	typed := new(T)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed)
	return typed
}

func decodeAll(items []archive.Item) []found {
	var all []found
	for _, item := range items {
		if object, _, err := stored.Decode(item.Value); err == nil {
			all = append(all, found{item, object})
		}
	}
	return all
}

func (in *Inspector) under(prefix string) []found {
	return decodeAll(in.Archive.Search(func(item archive.Item) bool { return !item.Deleted && strings.HasPrefix(item.Key, prefix) }))
}

// mentioning lists the present values that hold a UID, either the Event objects or all
// others. Both encodings store a UID as plain text.
func (in *Inspector) mentioning(uid string, events bool) []archive.Item {
	text := []byte(uid)
	return in.Archive.Search(func(item archive.Item) bool {
		return uid != "" && !item.Deleted && strings.HasPrefix(item.Key, archive.Prefix+"events/") == events && bytes.Contains(item.Value, text)
	})
}

// find looks an object up by kind and name, among the deleted too.
func (in *Inspector) find(ref wire.ObjectRef) (found, bool) {
	suffix := "/" + path.Join(ref.Namespace, ref.Name)
	candidates := decodeAll(in.Archive.Search(func(item archive.Item) bool { return strings.HasSuffix(item.Key, suffix) }))
	i := slices.IndexFunc(candidates, func(f found) bool { return f.GetKind() == ref.Kind && f.GetNamespace() == ref.Namespace })
	if i < 0 {
		return found{}, false
	}
	return candidates[i], true
}

// Key returns the etcd key of an object.
func (in *Inspector) Key(ref wire.ObjectRef) (string, error) {
	f, ok := in.find(ref)
	if !ok {
		return "", fmt.Errorf("etcd holds no readable %s named %q", ref.Kind, path.Join(ref.Namespace, ref.Name))
	}
	return f.Key, nil
}

// Names lists what follows a prefix in the present keys that have it.
func (in *Inspector) Names(prefix string) []string {
	var names []string
	for _, item := range in.Archive.Search(func(item archive.Item) bool { return !item.Deleted && strings.HasPrefix(item.Key, prefix) }) {
		names = append(names, strings.TrimPrefix(item.Key, prefix))
	}
	return names
}
