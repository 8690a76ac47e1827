package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"controlplane.example/playground/backend/wire"
)

// maxProblems is where a check stops reporting.
const maxProblems = 100

type checker struct {
	wire.Checked
	catalog *Catalog
	kinds   []metav1.GroupVersionKind
	// defined holds the kinds whose CustomResourceDefinition is in the text.
	defined []string
	at      place
}

// Check finds syntax errors, unknown kinds and fields, and values of the wrong
// type. It is silent about what is missing, since the text is still being typed.
func (c *Catalog) Check(text []byte) wire.Checked {
	return (&checker{catalog: c, kinds: c.served()}).text(text)
}

func (c *checker) text(text []byte) wire.Checked {
	documents, broken := parse(text)
	for _, d := range documents {
		var content any
		if json.Unmarshal(d.json, &content) != nil {
			continue
		}
		at := placeOf(d)
		c.duplicates(at.node, at.before)
		c.object(content, at)
		if found := noBreakIndent.FindIndex(d.text); found != nil {
			row := strings.Count(string(d.text[:found[0]]), "\n")
			c.add(wire.Problem{Line: d.line + row, Message: strings.TrimSpace(indentHint(d.text)), Warning: true})
		}
	}
	if broken != nil {
		c.Problems = append(c.Problems, *broken)
	}
	slices.SortStableFunc(c.Problems, func(a, b wire.Problem) int { return cmp.Compare(a.Line, b.Line) })
	return c.Checked
}

func (c *checker) add(problem wire.Problem) {
	if len(c.Problems) < maxProblems {
		c.Problems = append(c.Problems, problem)
	}
}

func (c *checker) report(path, format string, args ...any) {
	c.add(wire.Problem{Line: c.at.line(path), Message: fmt.Sprintf(format, args...)})
}

func (c *checker) duplicates(node *yaml.Node, before int) {
	first := map[string]int{}
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 1 {
			c.duplicates(child, before)
		} else if line, seen := first[child.Value]; seen && child.Value != "<<" {
			c.add(wire.Problem{Line: before + child.Line, Warning: true, Message: fmt.Sprintf("%q is also set at line %d, and only the last counts.", child.Value, line)})
		} else {
			first[child.Value] = before + child.Line
		}
	}
}

func (c *checker) object(content any, at place) {
	fields, _ := content.(map[string]any)
	object := unstructured.Unstructured{Object: fields}
	if items, ok := fields["items"].([]any); ok {
		for i, item := range items {
			c.object(item, at.item(i))
		}
		return
	}
	if object.GetAPIVersion() == "" || object.GetKind() == "" {
		return
	}
	c.at = at
	kind := kindOf(object.GetAPIVersion(), object.GetKind())
	if kind.Kind == "CustomResourceDefinition" {
		name, _, _ := unstructured.NestedString(fields, "spec", "names", "kind")
		c.defined = append(c.defined, name)
	}
	if c.kinds != nil && !slices.Contains(c.kinds, kind) {
		c.unknownKind(object.GetAPIVersion(), object.GetKind())
	} else if s, err := c.catalog.schemaOf(kind); err != nil {
		c.Partial = true
	} else {
		c.value(fields, s, nil, "")
	}
}

func (c *checker) unknownKind(version, name string) {
	if slices.Contains(c.defined, name) {
		return
	}
	var names []string
	for _, kind := range c.kinds {
		if kind.Kind == name {
			c.report("apiVersion", "This cluster serves %s as %s, not %s.", name, apiVersion(kind), version)
			return
		}
		names = append(names, kind.Kind)
	}
	c.report("kind", "This cluster has no kind %q.%s", name, didYouMean(name, names))
}

// value checks a value against s. Outer is the schema of the object around it.
func (c *checker) value(value any, s, outer *schema, path string) {
	if s == nil || value == nil || len(c.Problems) >= maxProblems {
		return
	}
	got, wanted := typeOf(value), s.types()
	if len(wanted) > 0 && !slices.Contains(wanted, got) && (got != "integer" || !slices.Contains(wanted, "number")) {
		var words []string
		for _, name := range wanted {
			words = append(words, typeWords[name])
		}
		c.report(path, "%s must be %s, not %s.%s", strings.TrimPrefix(path, "."), strings.Join(words, " or "), typeWords[got], typeHint(wanted[0], got))
		return
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if field, ok := s.field(key); ok {
				c.value(value[key], field, s, path+"."+key)
			} else {
				c.report(path+"."+key, "Unknown field %q in %s.%s", key, cmp.Or(strings.TrimPrefix(path, "."), "the object"), fieldHint(key, s, outer))
			}
		}
	case []any:
		for i, item := range value {
			c.value(item, s.Items, outer, fmt.Sprintf("%s[%d]", path, i))
		}
	default:
		// An empty string is given its default.
		if allowed := s.choices(); len(allowed) > 0 && value != "" && !slices.Contains(allowed, fmt.Sprint(value)) {
			c.report(path, "%s must be one of: %s.", strings.TrimPrefix(path, "."), strings.Join(allowed, ", "))
		}
	}
}

func (s *schema) choices() []string {
	var choices []string
	for _, value := range s.Enum {
		if value != nil && value != "" {
			choices = append(choices, strings.Trim(asJSON(value), `"`))
		}
	}
	return choices
}

var typeWords = map[string]string{
	"object": "a map of fields", "array": "a list", "string": "a string",
	"integer": "a whole number", "number": "a number", "boolean": "true or false",
}

func typeOf(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case string:
		return "string"
	case bool:
		return "boolean"
	case float64:
		if value != math.Trunc(value) {
			return "number"
		}
	}
	return "integer"
}

func typeHint(wanted, got string) string {
	switch {
	case wanted == "array":
		return ` Start each item with "- ".`
	case wanted == "string" && got != "object" && got != "array":
		return " Put it in quotes."
	}
	return ""
}

// fieldHint guesses at a slip in the indentation or the spelling.
func fieldHint(name string, s, outer *schema) string {
	names := slices.Sorted(maps.Keys(s.Properties))
	if hint := didYouMean(name, names); hint != "" {
		return hint
	}
	if outer != nil && outer.Properties[name] != nil {
		return " It belongs one level further out: indent it less."
	}
	var homes []string
	for _, other := range names {
		inner := s.Properties[other]
		if inner != nil && inner.Items != nil {
			inner = inner.Items
		}
		if inner != nil && inner.Properties[name] != nil && other != "status" {
			homes = append(homes, other)
		}
	}
	if len(homes) > 0 && len(homes) <= 3 {
		return " It belongs under " + strings.Join(homes, " or ") + "."
	}
	return ""
}

func didYouMean(word string, names []string) string {
	best, least := "", min(3, 1+len(word)/3)
	for _, name := range names {
		if len(word) > len(name)+least {
			continue
		}
		if d := editDistance(strings.ToLower(word), strings.ToLower(name)); d < least {
			best, least = name, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf(" Did you mean %q?", best)
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
