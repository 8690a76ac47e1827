package judge

import (
	"bytes"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"controlplane.example/playground/backend/archive"
	"controlplane.example/playground/backend/stored"
)

// objects decodes the archive, each revision once.
type objects struct {
	archive *archive.Archive
	// present is in order of key.
	present []*unstructured.Unstructured
	decoded map[string]decoded
}

type decoded struct {
	value  []byte
	object *unstructured.Unstructured
}

func (o *objects) refresh() {
	last := o.decoded
	o.decoded, o.present = make(map[string]decoded, len(last)), nil
	for _, item := range o.archive.Search(func(item archive.Item) bool { return !item.Deleted }) {
		d := last[item.Key]
		if !bytes.Equal(d.value, item.Value) {
			d = decoded{item.Value, decode(item.Value, item.Revision)}
		}
		if o.decoded[item.Key] = d; d.object != nil {
			o.present = append(o.present, d.object)
		}
	}
}

// decode gives nil for what is encrypted or no object.
func decode(value []byte, revision int64) *unstructured.Unstructured {
	object, _, err := stored.Decode(value)
	if err != nil {
		return nil
	}
	// etcd does not hold it: the API server adds it as it reads.
	object.SetResourceVersion(words(wrap(revision, nil)))
	return object
}

func is(object *unstructured.Unstructured, kind, namespace, name string) bool {
	return object != nil && object.GetKind() == kind && object.GetName() == name && object.GetNamespace() == namespace
}

func (o *objects) get(kind, namespace, name string) (any, error) {
	for _, object := range o.present {
		if is(object, kind, namespace, name) {
			return object.Object, nil
		}
	}
	return nil, absent{kind, namespace, name}
}

func (o *objects) list(kind, namespace, selector string, wanted ...func(map[string]any) bool) (any, error) {
	parsed, err := labels.Parse(selector)
	if err != nil {
		return nil, err
	}
	found := []any{}
	for _, object := range o.present {
		if object.GetKind() == kind && (namespace == "" || object.GetNamespace() == namespace) && parsed.Matches(labels.Set(object.GetLabels())) &&
			!slices.ContainsFunc(wanted, func(keep func(map[string]any) bool) bool { return !keep(object.Object) }) {
			found = append(found, object.Object)
		}
	}
	return found, nil
}

// history returns the version that an object had at a revision, and all later ones.
func (o *objects) history(kind, namespace, name string, since int64) []any {
	found := []any{}
	for _, item := range o.archive.Search(func(item archive.Item) bool {
		return strings.HasSuffix(item.Key, "/"+name) && is(decode(item.Value, 0), kind, namespace, name)
	}) {
		versions := o.archive.History(item.Key)
		for i, v := range versions {
			if i+1 < len(versions) && versions[i+1].Revision.Revision <= since {
				continue
			}
			if object := decode(v.Value, v.Revision.Revision); object != nil {
				found = append(found, object.Object)
			}
		}
	}
	return found
}

func (o *objects) stored(key string) string {
	return strings.ToValidUTF8(string(o.decoded[key].value), "\uFFFD")
}

func condition(object map[string]any, kind string) string {
	conditions, _, _ := unstructured.NestedFieldNoCopy(object, "status", "conditions")
	all, _ := conditions.([]any)
	for _, c := range all {
		if fields, _ := c.(map[string]any); fields["type"] == kind {
			status, _ := fields["status"].(string)
			return status
		}
	}
	return ""
}

// selects reports whether a LabelSelector matches the labels of an object or a template.
func selects(selector, object map[string]any) (bool, error) {
	var typed metav1.LabelSelector
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(selector, &typed); err != nil {
		return false, err
	}
	parsed, err := metav1.LabelSelectorAsSelector(&typed)
	return err == nil && parsed.Matches(labels.Set((&unstructured.Unstructured{Object: object}).GetLabels())), err
}

func isStaying(pod map[string]any) bool {
	return (&unstructured.Unstructured{Object: pod}).GetDeletionTimestamp() == nil
}

func isReady(pod map[string]any) bool { return condition(pod, "Ready") == "True" }

func isRolledOut(deployment map[string]any) bool {
	count := func(path ...string) int64 {
		n, _, _ := unstructured.NestedInt64(deployment, path...)
		return n
	}
	wanted := count("spec", "replicas")
	return wanted > 0 && count("status", "observedGeneration") >= count("metadata", "generation") &&
		count("status", "replicas") == wanted && count("status", "updatedReplicas") == wanted && count("status", "availableReplicas") == wanted
}
