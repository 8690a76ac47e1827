package manifest

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// schema is the part of an OpenAPI v3 schema that the editor uses. A nil schema
// allows anything.
type schema struct {
	Type        string                    `json:"type"`
	Description string                    `json:"description"`
	Properties  map[string]*schema        `json:"properties"`
	Additional  additional                `json:"additionalProperties"`
	Items       *schema                   `json:"items"`
	Required    []string                  `json:"required"`
	Enum        []any                     `json:"enum"`
	Ref         string                    `json:"$ref"`
	AllOf       []*schema                 `json:"allOf"`
	OneOf       []*schema                 `json:"oneOf"`
	IntOrString bool                      `json:"x-kubernetes-int-or-string"`
	Open        bool                      `json:"x-kubernetes-preserve-unknown-fields"`
	Kinds       []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
	// name is that of the definition that it refers to.
	name string
}

// additional is a schema or a boolean.
type additional struct{ *schema }

// UnmarshalJSON implements [json.Unmarshaler].
func (a *additional) UnmarshalJSON(text []byte) error {
	if string(text) == "false" {
		return nil
	}
	a.schema = &schema{}
	if string(text) == "true" {
		return nil
	}
	return json.Unmarshal(text, a.schema)
}

// parseSchemas returns the schema of each kind in a group version's document, with
// the references resolved.
func parseSchemas(text []byte) (map[metav1.GroupVersionKind]*schema, error) {
	var document struct {
		Components struct {
			Schemas map[string]*schema `json:"schemas"`
		} `json:"components"`
	}
	if err := json.Unmarshal(text, &document); err != nil {
		return nil, err
	}
	kinds := map[metav1.GroupVersionKind]*schema{}
	for _, s := range document.Components.Schemas {
		if s == nil {
			continue
		}
		for _, kind := range s.Kinds {
			kinds[kind] = s
		}
		s.link(document.Components.Schemas)
	}
	return kinds, nil
}

// link replaces each reference with its target. It does not descend into a target,
// which is linked in its own turn, so definitions may be recursive.
func (s *schema) link(definitions map[string]*schema) {
	if s == nil || s.name != "" {
		return
	}
	ref := s.Ref
	if len(s.AllOf) == 1 && s.AllOf[0] != nil {
		ref = cmp.Or(ref, s.AllOf[0].Ref)
	}
	if target := definitions[path.Base(ref)]; target != nil {
		own := s.Description
		*s = *target
		s.Description, s.Kinds, s.name = cmp.Or(own, target.Description), nil, ref[strings.LastIndexAny(ref, "./")+1:]
		return
	}
	for _, property := range s.Properties {
		property.link(definitions)
	}
	s.Items.link(definitions)
	s.Additional.link(definitions)
}

// field returns the schema of a field, and whether the field may exist.
func (s *schema) field(name string) (*schema, bool) {
	if s == nil {
		return nil, true
	}
	if property, ok := s.Properties[name]; ok {
		return property, true
	}
	return s.Additional.schema, s.Additional.schema != nil || s.Open || len(s.Properties) == 0
}

// types lists the JSON types that a value may have, or none if any will do.
func (s *schema) types() []string {
	switch {
	case s.IntOrString:
		return []string{"integer", "string"}
	case s.Type != "":
		return []string{s.Type}
	}
	var types []string
	for _, choice := range s.OneOf {
		if choice == nil || choice.Type == "" {
			return nil
		}
		types = append(types, choice.Type)
	}
	return types
}

// label names the type as "kubectl explain" does.
func (s *schema) label() string {
	switch {
	case s == nil:
		return "any"
	case s.Type == "array":
		return "[]" + s.Items.label()
	case s.Additional.schema != nil:
		return "map[string]" + s.Additional.label()
	}
	return cmp.Or(s.name, strings.Join(s.types(), " or "), "any")
}
