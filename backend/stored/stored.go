// Package stored reads the values that the API server keeps in etcd.
package stored

import (
	"bytes"
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

// Errors of [Decode].
var (
	ErrEncrypted = errors.New("it is encrypted at rest, and only the API server has the key")
	ErrForeign   = errors.New("it is not a Kubernetes object")
)

// Decode returns the object in a value, and its encoding: "protobuf" or "JSON".
func Decode(value []byte) (*unstructured.Unstructured, string, error) {
	object := &unstructured.Unstructured{}
	if bytes.HasPrefix(value, []byte("k8s:enc:")) {
		return nil, "", ErrEncrypted
	}
	if object.UnmarshalJSON(value) == nil {
		return object, "JSON", nil
	}
	typed, kind, err := scheme.Codecs.UniversalDeserializer().Decode(value, nil, nil)
	if err != nil || !bytes.HasPrefix(value, []byte("k8s\x00")) {
		return nil, "", ErrForeign
	}
	if object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed); err != nil {
		return nil, "", err
	}
	object.SetGroupVersionKind(*kind)
	return object, "protobuf", nil
}
