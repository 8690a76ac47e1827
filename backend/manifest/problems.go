package manifest

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"controlplane.example/playground/backend/wire"
)

var (
	quotedObjects = regexp.MustCompile(`(?s)^.*\nfor: ("": )?`)
	strictField   = regexp.MustCompile(`(?:unknown|duplicate) field "([^"]+)"`)
	goJargon      = regexp.MustCompile(`^json: |Go struct field \S+ of `)
)

// explain puts an error at the lines of the fields that it names, in the
// server's words.
func explain(err error, object *unstructured.Unstructured, at place) []wire.Problem {
	if field, cause := misfit(object); cause != nil {
		return []wire.Problem{{Line: at.line(field), Message: field + ": " + goJargon.ReplaceAllString(cause.Error(), "")}}
	}
	var unknown *meta.NoKindMatchError
	if errors.As(err, &unknown) {
		return []wire.Problem{{Line: at.line("kind"), Message: unknown.Error() +
			`. Check the spelling of kind and apiVersion ("kubectl api-resources" lists them), or apply its CustomResourceDefinition first.`}}
	}
	var refusal apierrors.APIStatus
	if !errors.As(err, &refusal) {
		// kubectl's own errors quote both objects before they come to the cause.
		return []wire.Problem{{Line: at.line(""), Message: quotedObjects.ReplaceAllString(err.Error(), "")}}
	}
	status := refusal.Status()
	var problems []wire.Problem
	// A decoding error of a patch quotes the whole object first.
	if _, list, ok := strings.Cut(status.Message, "strict decoding error: "); ok {
		for _, match := range strictField.FindAllStringSubmatch(list, -1) {
			problems = append(problems, wire.Problem{Line: at.line(match[1]), Message: "strict decoding error: " + match[0]})
		}
	} else if details := status.Details; details != nil && apierrors.IsInvalid(err) {
		for _, cause := range details.Causes {
			if cause.Field != "" && cause.Field != "patch" {
				problems = append(problems, wire.Problem{
					Line:    at.line(cause.Field),
					Message: fmt.Sprintf("%s %q is invalid: %s: %s", details.Kind, details.Name, cause.Field, cause.Message),
				})
			}
		}
	} else if details != nil && details.Kind == "namespaces" {
		problems = append(problems, wire.Problem{Line: at.line("metadata.namespace"), Message: status.Message})
	} else if apierrors.IsForbidden(err) {
		problems = forbidden(status.Message, object, at)
	}
	if problems == nil {
		problems = []wire.Problem{{Line: at.line(""), Message: status.Message}}
	}
	return problems
}
