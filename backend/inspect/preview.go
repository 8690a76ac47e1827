package inspect

import (
	"cmp"
	"encoding/json"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"controlplane.example/playground/backend/stored"
	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/wire"
)

// Preview shows what a held write asks for, against what etcd holds now.
func (in *Inspector) Preview(held *tap.Hold) wire.Difference {
	var difference wire.Difference
	current, exists := in.find(held.Object)
	if exists = exists && !current.Deleted && held.Verb != "create" && held.Subresource != "scale"; exists {
		difference.Before = toYAML(shown(current.Unstructured))
	}
	if strings.HasPrefix(held.Verb, "delete") {
		difference.Note = "It asks for the object to be deleted."
		return difference
	}
	if held.Body == nil {
		return wire.Difference{Note: "Its body is not shown, because it is a Secret or is very large."}
	}
	var wanted *unstructured.Unstructured
	if held.Verb != "patch" {
		wanted, _, _ = stored.Decode(held.Body)
	} else if exists && held.ContentType == string(types.StrategicMergePatchType) {
		wanted = patched(current.Unstructured, held.Body)
	}
	if wanted == nil {
		text, _ := yaml.JSONToYAML(held.Body)
		return wire.Difference{After: string(text), Note: "This is the body that it sends, as " + cmp.Or(held.ContentType, "JSON") + "."}
	}
	if exists && held.Subresource == "status" {
		// The API server takes nothing else from such a write.
		current.Object["status"] = wanted.Object["status"]
		wanted = current.Unstructured
	}
	difference.After = toYAML(shown(wanted))
	return difference
}

func patched(object *unstructured.Unstructured, patch []byte) *unstructured.Unstructured {
	schema, err := scheme.Scheme.New(object.GroupVersionKind())
	if err != nil {
		return nil
	}
	before, _ := json.Marshal(object)
	after, _ := strategicpatch.StrategicMergePatch(before, patch, schema)
	object, _, _ = stored.Decode(after)
	return object
}
