package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"
)

// misfit returns the field of a built-in object whose value does not fit its type,
// and why. The server's error for one often names no field, or no list index.
func misfit(object *unstructured.Unstructured) (field string, cause error) {
	return narrow(object.Object, "", func(part any) error {
		typed, err := scheme.Scheme.New(object.GroupVersionKind())
		if err != nil {
			return nil
		}
		text, _ := json.Marshal(part)
		return json.Unmarshal(text, typed)
	})
}

// narrow descends into the first part of value that fails to decode on its own.
func narrow(value any, path string, decode func(any) error) (string, error) {
	cause := decode(value)
	if cause == nil {
		return "", nil
	}
	switch value := value.(type) {
	case map[string]any:
		if decode(map[string]any{}) != nil {
			break
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if field, err := narrow(value[key], path+"."+key, func(part any) error { return decode(map[string]any{key: part}) }); err != nil {
				return field, err
			}
		}
	case []any:
		if decode([]any{}) != nil {
			break
		}
		for i, item := range value {
			if field, err := narrow(item, fmt.Sprintf("%s[%d]", path, i), func(part any) error { return decode([]any{part}) }); err != nil {
				return field, err
			}
		}
	}
	return strings.TrimPrefix(path, "."), cause
}
