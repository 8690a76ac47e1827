package inspect

import (
	"maps"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"controlplane.example/playground/backend/stored"
)

const hidden = "(hidden here; kubectl and the etcd view show it)"

// shown is an object without managedFields, which kubectl hides too, and without a
// Secret's values, since the inspector is often on a projector.
func shown(object *unstructured.Unstructured) map[string]any {
	object = object.DeepCopy()
	object.SetManagedFields(nil)
	object.SetResourceVersion("")
	if object.GetAPIVersion() == "v1" && object.GetKind() == "Secret" {
		data, _ := object.Object["data"].(map[string]any)
		for name := range data {
			data[name] = hidden
		}
		if annotations := object.GetAnnotations(); annotations[v1.LastAppliedConfigAnnotation] != "" {
			annotations[v1.LastAppliedConfigAnnotation] = hidden
			object.SetAnnotations(annotations)
		}
	}
	return object.Object
}

func toYAML(value any) string {
	text, _ := yaml.Marshal(value)
	if string(text) == "null\n" || string(text) == "{}\n" {
		return ""
	}
	return string(text)
}

func textOf(value []byte) string {
	if value == nil {
		return ""
	}
	object, _, err := stored.Decode(value)
	if err != nil {
		return "# " + err.Error() + "\n"
	}
	return toYAML(shown(object))
}

func sections(all map[string]any) (metadata, spec, status string) {
	rest := maps.Clone(all)
	for _, field := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(rest, field)
	}
	if only, ok := rest["spec"].(map[string]any); ok && len(rest) == 1 {
		rest = only
	}
	return toYAML(all["metadata"]), toYAML(rest), toYAML(all["status"])
}
