package pod

import (
	"context"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

type objectKind string

const (
	kindConfigMap objectKind = "ConfigMap"
	kindSecret    objectKind = "Secret"
)

const (
	lookupTimeout = 10 * time.Second
	// A node may read an object only once the Node authorizer has seen a pod of
	// that node use it, and the node can hear of the pod first.
	forbiddenTries = 10
	forbiddenPause = 20 * time.Millisecond
)

type objectKey struct {
	kind objectKind
	name string
}

// objects reads ConfigMaps and Secrets for one attempt at one step, each once.
type objects struct {
	fetch func(objectKey) (map[string]string, error)
	read  map[objectKey]map[string]string
}

func (w *Worker) objects() *objects {
	return &objects{read: map[objectKey]map[string]string{}, fetch: func(key objectKey) (map[string]string, error) {
		ctx, cancel := context.WithTimeout(w.wanted, lookupTimeout)
		defer cancel()
		for try := 1; ; try++ {
			data, err := fetch(ctx, w.cfg.Node.API, w.pod.Namespace, key)
			if !apierrors.IsForbidden(err) || try == forbiddenTries {
				return data, err
			}
			select {
			case <-ctx.Done():
			case <-time.After(forbiddenPause):
			}
		}
	}}
}

// get returns an object's data, which is empty if an optional object is missing.
func (o *objects) get(kind objectKind, name string, optional *bool) (map[string]string, error) {
	key := objectKey{kind, name}
	if data, known := o.read[key]; known {
		return data, nil
	}
	data, err := o.fetch(key)
	switch {
	case err == nil:
		o.read[key] = data
	case apierrors.IsNotFound(err) && isTrue(optional):
		err = nil
	}
	return data, err
}

func fetch(ctx context.Context, api corev1.CoreV1Interface, namespace string, key objectKey) (map[string]string, error) {
	data := map[string]string{}
	var binary map[string][]byte
	if key.kind == kindSecret {
		secret, err := api.Secrets(namespace).Get(ctx, key.name, metav1.GetOptions{})
		if err != nil {
			return nil, singular(err, "secret", key.name)
		}
		binary = secret.Data
	} else {
		configMap, err := api.ConfigMaps(namespace).Get(ctx, key.name, metav1.GetOptions{})
		if err != nil {
			return nil, singular(err, "configmap", key.name)
		}
		maps.Copy(data, configMap.Data)
		binary = configMap.BinaryData
	}
	for name, value := range binary {
		data[name] = string(value)
	}
	return data, nil
}

// singular words a missing object as the kubelet does: `secret "db" not found`.
func singular(err error, resource, name string) error {
	if apierrors.IsNotFound(err) {
		return apierrors.NewNotFound(schema.GroupResource{Resource: resource}, name)
	}
	return err
}

func isTrue(flag *bool) bool { return flag != nil && *flag }
