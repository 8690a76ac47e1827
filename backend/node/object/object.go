// Package object reads the ConfigMaps and Secrets that a node's pods use, and
// says when they change.
//
// A node may not list them, so a [Cache] keeps one watch for each object in use,
// as the kubelet does. Each pod has a [Reader], and must close it.
package object

import (
	"context"
	"strings"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
)

// Kind is spelled as in the API.
type Kind string

// The kinds that hold a pod's settings.
const (
	ConfigMap Kind = "ConfigMap"
	Secret    Kind = "Secret"
)

func (k Kind) singular() string { return strings.ToLower(string(k)) }

// Data is an object's content, and must not be changed.
type Data struct {
	// Values may go into variables and files, and Binary only into files.
	Values map[string]string
	Binary map[string][]byte
}

// Getter returns an object of the pod's namespace. It is empty if it is optional
// and missing.
type Getter func(kind Kind, name string, optional *bool) (Data, error)

type key struct {
	kind            Kind
	namespace, name string
}

// Cache is safe for concurrent use, and so are its readers.
type Cache struct {
	api corev1.CoreV1Interface

	mu      sync.Mutex
	entries map[key]*entry
}

type entry struct {
	readers map[*Reader]bool
	// store and stop are nil until the watch has begun.
	store cache.Store
	stop  context.CancelFunc
}

// NewCache watches nothing until something is read.
func NewCache(api corev1.CoreV1Interface) *Cache {
	return &Cache{api: api, entries: map[key]*entry{}}
}

// Reader is one pod's use of the cache.
type Reader struct {
	cache     *Cache
	namespace string
	changed   func()
}

// Reader calls changed, which must not block, when an object that was asked for
// may have come, changed or gone.
func (c *Cache) Reader(namespace string, changed func()) *Reader {
	return &Reader{c, namespace, changed}
}

// Getter reads within ctx.
func (r *Reader) Getter(ctx context.Context) Getter {
	return func(kind Kind, name string, optional *bool) (Data, error) {
		found, err := r.get(ctx, key{kind, r.namespace, name})
		switch {
		case err == nil:
			return dataOf(found), nil
		case !apierrors.IsNotFound(err):
			return Data{}, err
		case optional != nil && *optional:
			return Data{}, nil
		}
		// The kubelet says `secret "db" not found`, in the singular.
		return Data{}, apierrors.NewNotFound(schema.GroupResource{Resource: kind.singular()}, name)
	}
}

func (r *Reader) get(ctx context.Context, k key) (any, error) {
	if found, cached := r.subscribe(k); cached {
		return found, nil
	}
	found, err := Authorized(ctx, func(ctx context.Context) (any, error) {
		if k.kind == Secret {
			return r.cache.api.Secrets(k.namespace).Get(ctx, k.name, metav1.GetOptions{})
		}
		return r.cache.api.ConfigMaps(k.namespace).Get(ctx, k.name, metav1.GetOptions{})
	})
	// A watch that began before the node was authorized would back off for long.
	if err == nil || apierrors.IsNotFound(err) {
		r.cache.watch(k)
	}
	return found, err
}

func (r *Reader) subscribe(k key) (found any, cached bool) {
	c := r.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[k]
	if e == nil {
		e = &entry{readers: map[*Reader]bool{}}
		c.entries[k] = e
	}
	e.readers[r] = true
	if e.store != nil {
		found, cached, _ = e.store.GetByKey(k.namespace + "/" + k.name)
	}
	return found, cached
}

func (c *Cache) watch(k key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[k]
	if e == nil || e.store != nil {
		return
	}
	tell := func(any) {
		c.mu.Lock()
		defer c.mu.Unlock()
		for r := range e.readers {
			r.changed()
		}
	}
	store, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(c.api.RESTClient(), k.kind.singular()+"s", k.namespace, fields.OneTermEqualSelector("metadata.name", k.name)),
		ObjectType:    map[Kind]runtime.Object{ConfigMap: &v1.ConfigMap{}, Secret: &v1.Secret{}}[k.kind],
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: tell, UpdateFunc: func(_, now any) { tell(now) }, DeleteFunc: tell},
	})
	ctx, stop := context.WithCancel(context.Background())
	e.store, e.stop = store, stop
	go informer.RunWithContext(ctx)
}

// Close ends the watches that no other reader needs.
func (r *Reader) Close() {
	c := r.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	for k, e := range c.entries {
		if delete(e.readers, r); len(e.readers) > 0 {
			continue
		}
		delete(c.entries, k)
		if e.stop != nil {
			e.stop()
		}
	}
}

func dataOf(found any) Data {
	if configMap, is := found.(*v1.ConfigMap); is {
		return Data{Values: configMap.Data, Binary: configMap.BinaryData}
	}
	values := map[string]string{}
	for name, value := range found.(*v1.Secret).Data {
		values[name] = string(value)
	}
	return Data{Values: values}
}

const (
	requestTimeout = 10 * time.Second
	firstPause     = 2 * time.Millisecond
	lastPause      = 256 * time.Millisecond
)

// Authorized makes a request on behalf of a pod, and repeats it for a moment
// while it is forbidden: the node can hear of a pod before the Node authorizer does.
func Authorized[T any](ctx context.Context, request func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for pause := firstPause; ; pause *= 2 {
		result, err := request(ctx)
		if !apierrors.IsForbidden(err) || pause > lastPause {
			return result, err
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
