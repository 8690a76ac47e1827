package manifest

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"controlplane.example/playground/backend/wire"
)

var (
	podSecurity = regexp.MustCompile(`(?s)^(.*violates PodSecurity "[^"]*": )(.*)$`)
	// A violation reads: privileged (container "a" must not set securityContext.privileged=true).
	violation     = regexp.MustCompile(`([^ ,(][^(]*) \((.*?)\)(?:, |$)`)
	culprit       = regexp.MustCompile(`^(?:pod or )?(container|volume)s? "([^"]+)"`)
	violatedField = regexp.MustCompile(`securityContext\.[\w.]+|host(?:Network|PID|IPC)`)
)

// fieldOfReason has the Pod Security checks whose details name no field.
var fieldOfReason = map[string]string{
	"hostPort":          "ports",
	"hostPath volumes":  "hostPath",
	"forbidden sysctls": "securityContext.sysctls",
	"seLinuxOptions":    "securityContext.seLinuxOptions",
	"procMount":         "securityContext.procMount",
	"runAsUser=0":       "securityContext.runAsUser",
}

// forbidden finds the fields that a refusal by admission is about, if it can. The
// server sends such a refusal as prose alone.
func forbidden(message string, object *unstructured.Unstructured, at place) []wire.Problem {
	for words, field := range map[string]string{"no PriorityClass with name": "spec.priorityClassName", "error looking up service account": "spec.serviceAccountName"} {
		if strings.Contains(message, words) {
			return []wire.Problem{{Line: at.line(field), Message: message}}
		}
	}
	parts := podSecurity.FindStringSubmatch(message)
	if parts == nil {
		return nil
	}
	var problems []wire.Problem
	for _, match := range violation.FindAllStringSubmatch(parts[2], -1) {
		reason, detail := match[1], match[2]
		field, ok := fieldOfReason[reason]
		if !ok {
			field = violatedField.FindString(detail)
		}
		problems = append(problems, wire.Problem{
			Line:    at.line(culpritPath(detail, object) + "." + field),
			Message: parts[1] + reason + " (" + detail + ")",
		})
	}
	return problems
}

// culpritPath returns the first container or volume that a violation names, or
// else the pod's spec.
func culpritPath(detail string, pod *unstructured.Unstructured) string {
	named := culprit.FindStringSubmatch(detail)
	if named == nil {
		return "spec"
	}
	lists := []string{"containers", "initContainers"}
	if named[1] == "volume" {
		lists = []string{"volumes"}
	}
	spec, _ := pod.Object["spec"].(map[string]any)
	for _, list := range lists {
		items, _ := spec[list].([]any)
		if i := indexOfName(items, named[2]); i >= 0 {
			return fmt.Sprintf("spec.%s[%d]", list, i)
		}
	}
	return "spec"
}
