package manifest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"controlplane.example/playground/backend/wire"
)

// bookkeeping is what the server or kubectl writes into every object.
var bookkeeping = []string{
	".status", ".metadata.uid", ".metadata.resourceVersion", ".metadata.generation", ".metadata.creationTimestamp",
	".metadata.managedFields", ".metadata.annotations." + v1.LastAppliedConfigAnnotation,
}

// versions is one field in each form of an object. It is nil where it is absent.
type versions struct{ before, after, sent, defaulted any }

// differences compares what a dry run would store with the live object, or with
// the one that was sent if live is nil.
func differences(sent, live, stored *unstructured.Unstructured, at place) []wire.FieldChange {
	var found []wire.FieldChange
	whole := versions{cmp.Or(live, sent).Object, stored.Object, sent.Object, withDefaults(sent)}
	whole.compare("", func(path string, v versions) {
		d := wire.FieldChange{Line: at.line(path), Field: path[1:], Before: asJSON(v.before), After: asJSON(v.after), Origin: wire.OriginServer}
		if reflect.DeepEqual(v.after, v.sent) {
			d.Origin = wire.OriginText
		} else if reflect.DeepEqual(v.after, v.defaulted) {
			d.Origin = wire.OriginDefault
		}
		if sent.GetKind() == "Secret" && (strings.HasPrefix(path, ".data") || strings.HasPrefix(path, ".stringData")) {
			// The server moves stringData into data.
			d.Origin = wire.OriginText
			d.Before, d.After = masked(d.Before), masked(d.After)
		}
		found = append(found, d)
	})
	return found
}

func masked(value string) string {
	if value == "" {
		return ""
	}
	return `"***"`
}

// withDefaults runs the API server's own defaulting, which that program registers
// in this binary. It returns nil for a kind that is not built in.
func withDefaults(object *unstructured.Unstructured) map[string]any {
	typed, err := legacyscheme.Scheme.New(object.GroupVersionKind())
	if err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed) != nil {
		return nil
	}
	legacyscheme.Scheme.Default(typed)
	fields, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	return fields
}

func (v versions) compare(path string, report func(string, versions)) {
	if slices.Contains(bookkeeping, path) || reflect.DeepEqual(v.before, v.after) {
		return
	}
	oldFields, wasMap := v.before.(map[string]any)
	newFields, isMap := v.after.(map[string]any)
	oldItems, wasList := v.before.([]any)
	newItems, isList := v.after.([]any)
	// An item that comes or goes is reported whole.
	isItem := strings.HasSuffix(path, "]")
	switch {
	case wasMap && isMap, !isItem && (wasMap && v.after == nil || isMap && v.before == nil):
		keys := slices.AppendSeq(slices.Collect(maps.Keys(oldFields)), maps.Keys(newFields))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			v.pick(func(parent any) any {
				fields, _ := parent.(map[string]any)
				return fields[key]
			}).compare(path+"."+key, report)
		}
	case isList && (wasList || v.before == nil):
		for i := range newItems {
			v.pick(counterpart(newItems, i)).compare(fmt.Sprintf("%s[%d]", path, i), report)
		}
		for i := range oldItems {
			if item := v.pick(counterpart(oldItems, i)); item.after == nil {
				item.compare(fmt.Sprintf("%s[%d]", path, i), report)
			}
		}
	default:
		report(path, v)
	}
}

func (v versions) pick(part func(any) any) versions {
	return versions{part(v.before), part(v.after), part(v.sent), part(v.defaulted)}
}

// counterpart finds an item in another form of its list: by name if it has one of
// its own, since a webhook may put a container first, and else by position.
func counterpart(items []any, i int) func(any) any {
	name := nameOf(items[i])
	byName := name != "" && indexOfName(items, name) == i
	return func(list any) any {
		others, _ := list.([]any)
		at := i
		if byName {
			at = indexOfName(others, name)
		}
		if at < 0 || at >= len(others) {
			return nil
		}
		return others[at]
	}
}

func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}

func indexOfName(items []any, name string) int {
	return slices.IndexFunc(items, func(item any) bool { return nameOf(item) == name })
}

func asJSON(value any) string {
	if value == nil {
		return ""
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	// The value was decoded from JSON.
	_ = encoder.Encode(value)
	return strings.TrimSpace(text.String())
}
