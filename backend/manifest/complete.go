package manifest

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"controlplane.example/playground/backend/wire"
)

var (
	atKey   = regexp.MustCompile(`^( *(?:- +)*)(\w[\w./-]*)?$`)
	atValue = regexp.MustCompile(`^ *(?:- +)*[\w./-]+: +["']?([\w./-]*)$`)
	keyRest = regexp.MustCompile(`^[\w./-]*:`)
)

// placeholder stands for the field that is being typed.
const placeholder = "\x00"

// anyObject is the schema of an object whose kind is not known yet.
var anyObject = &schema{Required: []string{"apiVersion", "kind"}, Properties: map[string]*schema{
	"apiVersion": {Type: "string", Description: "The API group and version that the kind belongs to, such as apps/v1."},
	"kind":       {Type: "string", Description: "What sort of object this is, such as Deployment."},
	"metadata":   {Type: "object", Description: "The object's name, namespace, labels and annotations."},
}}

// Complete suggests the fields or values that may stand at a place in block-style YAML.
func (c *Catalog) Complete(cursor wire.Cursor) wire.Completions {
	isSeparator := func(row string) bool { return strings.HasPrefix(row, "---") }
	above := strings.Split(lineEnds.Replace(strings.TrimPrefix(cursor.Before, "\ufeff")), "\n")
	below := strings.Split(lineEnds.Replace(cursor.After), "\n")
	left, right := above[len(above)-1], below[0]
	above, below = above[:len(above)-1], below[1:]
	for i, row := range slices.Backward(above) {
		if isSeparator(row) {
			above = above[i+1:]
			break
		}
	}
	if end := slices.IndexFunc(below, isSeparator); end >= 0 {
		below = below[:end]
	}
	locate := func(row string) *branch { return outline(slices.Concat(above, []string{row}, below), len(above)) }

	if match := atValue.FindStringSubmatch(left); match != nil {
		if field := locate(left); field != nil {
			return wire.Completions{Typed: match[1], Suggestions: c.suggestValues(field)}
		}
	} else if match := atKey.FindStringSubmatch(left); match != nil {
		if field := locate(match[1] + placeholder + ":"); field != nil {
			return wire.Completions{Typed: match[2], Suggestions: c.suggestFields(field, keyRest.MatchString(right))}
		}
	}
	return wire.Completions{}
}

func (c *Catalog) schemaAt(b *branch) *schema {
	if b.isObject() {
		version, _ := b.get("apiVersion")
		name, _ := b.get("kind")
		for _, kind := range c.served() {
			if kind.Kind == name && (version == "" || version == apiVersion(kind)) {
				if s, err := c.schemaOf(kind); err == nil {
					return s
				}
			}
		}
		return anyObject
	}
	outer := c.schemaAt(b.parent)
	if b.key == "-" && outer != nil {
		return outer.Items
	}
	s, _ := outer.field(b.key)
	return s
}

// suggestFields lists what the parent of field lacks. With nameOnly the row has its
// colon already.
func (c *Catalog) suggestFields(field *branch, nameOnly bool) []wire.Suggestion {
	s, dash := c.schemaAt(field.parent), ""
	if s != nil && s.Type == "array" {
		s, dash = s.Items, "- "
	}
	if s == nil {
		return nil
	}
	suggestions := valuesOf(s, dash)
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		property := s.Properties[name]
		if _, set := field.parent.get(name); set || property == nil {
			continue
		}
		suggestion := wire.Suggestion{Label: name, Insert: name, Type: property.label(), Doc: property.Description, Required: slices.Contains(s.Required, name)}
		if !nameOnly {
			next := ":\n" + strings.Repeat(" ", field.column+len(dash)+2)
			switch property.Type {
			case "object":
			case "array":
				next += "- "
			default:
				next = ": "
			}
			suggestion.Insert = dash + name + next
			suggestion.More = next != ": " || len(valuesOf(property, "")) > 0 || field.parent.isObject()
		}
		suggestions = append(suggestions, suggestion)
	}
	return suggestions
}

func (c *Catalog) suggestValues(field *branch) []wire.Suggestion {
	if !field.parent.isObject() || field.key != "kind" && field.key != "apiVersion" {
		return valuesOf(c.schemaAt(field), "")
	}
	version, hasVersion := field.parent.get("apiVersion")
	name, _ := field.parent.get("kind")
	var all, fitting []wire.Suggestion
	for _, kind := range c.served() {
		suggestion, fits := wire.Suggestion{Label: apiVersion(kind)}, kind.Kind == name
		if field.key == "kind" {
			suggestion, fits = wire.Suggestion{Label: kind.Kind, Type: apiVersion(kind)}, apiVersion(kind) == version
			if !hasVersion && field.parent.parent == nil {
				suggestion.Above = "apiVersion: " + apiVersion(kind)
			}
		}
		suggestion.Insert = suggestion.Label
		if !slices.Contains(all, suggestion) {
			all = append(all, suggestion)
		}
		if fits {
			fitting = append(fitting, suggestion)
		}
	}
	if len(fitting) > 0 {
		return fitting
	}
	return all
}

func valuesOf(s *schema, dash string) []wire.Suggestion {
	if s == nil {
		return nil
	}
	choices := s.choices()
	if s.Type == "boolean" {
		choices = []string{"true", "false"}
	}
	var suggestions []wire.Suggestion
	for _, choice := range choices {
		suggestion := wire.Suggestion{Label: choice, Insert: dash + choice}
		// YAML would read a bare Off or 1 as another type.
		if read, _ := parseYAML([]byte(choice)); s.Type == "string" && string(read) != asJSON(choice) {
			suggestion.Insert = dash + asJSON(choice)
		}
		// The built-in descriptions end in a row for each value.
		if _, rest, ok := strings.Cut(s.Description, "\n - `\""+choice+"\"`"); ok {
			row, _, _ := strings.Cut(rest, "\n")
			suggestion.Doc = strings.TrimSpace(row)
		}
		suggestions = append(suggestions, suggestion)
	}
	return suggestions
}
