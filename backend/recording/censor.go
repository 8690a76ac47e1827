package recording

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"controlplane.example/playground/backend/archive"
	"controlplane.example/playground/backend/redact"
	"controlplane.example/playground/backend/stored"
	"controlplane.example/playground/backend/wire"
)

const secretsPrefix, podsPrefix = archive.Prefix + "secrets/", archive.Prefix + "pods/"

// mayQuote replaces a message about a pod that was given a Secret.
const mayQuote = "(withheld, because it may quote a Secret)"

// harmless matches the kubelet's messages that it words from names alone.
var harmless = regexp.MustCompile(`^(?:Error: )?(?:(?:secret|configmap) "[\w.-]+" not found|couldn't find key [\w.-]+ in \w+ [\w./-]+|ErrImagePull|ImagePullBackOff)$`)

// censor has two defences. It searches all text for the values of Secrets. But a value may be
// too short for that, encrypted at rest or forgotten, and a container may print it in any form,
// so it also withholds whole each message that could come from a container with a Secret.
type censor struct {
	*redact.Redactor
	// usesSecret is by UID, for each pod that is known.
	usesSecret map[string]bool
}

func newCensor(all *archive.Archive, credentials []string, paths map[string]string) *censor {
	c := &censor{usesSecret: map[string]bool{}}
	var values []string
	names := map[string]bool{}
	for _, item := range all.Search(func(archive.Item) bool { return true }) {
		for name := range strings.SplitSeq(item.Key, "/") {
			names[name] = true
		}
		if strings.HasPrefix(item.Key, secretsPrefix) {
			for _, v := range all.History(item.Key) {
				values = append(values, valuesOf(v.Value)...)
			}
		} else if strings.HasPrefix(item.Key, podsPrefix) {
			c.notePod(all.History(item.Key))
		}
	}
	// A value such as "default" is on show as a name, and the gaps would only point at it.
	values = slices.DeleteFunc(values, func(value string) bool { return names[strings.TrimSpace(value)] })
	c.Redactor = redact.New(slices.Concat(credentials, values), paths)
	return c
}

// valuesOf also reads stringData, which a value that was put straight into etcd may have.
func valuesOf(secret []byte) (values []string) {
	object, _, err := stored.Decode(secret)
	if err != nil {
		return nil
	}
	for _, field := range []string{"data", "stringData"} {
		data, _ := object.Object[field].(map[string]any)
		for _, value := range data {
			text, _ := value.(string)
			if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && field == "data" {
				text = string(decoded)
			}
			values = append(values, text)
		}
	}
	return values
}

// notePod looks at the last revision of each pod that had a key, since a pod can gain a
// container but never lose one.
func (c *censor) notePod(history []archive.Version) {
	for i, v := range history {
		if i+1 < len(history) && history[i+1].Number > v.Number {
			continue
		}
		var pod v1.Pod
		if object, _, err := stored.Decode(v.Value); err == nil && runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod) == nil {
			// No container sees these.
			pod.Spec.ImagePullSecrets = nil
			uses := c.usesSecret[string(pod.UID)]
			podutil.VisitPodSecretNames(&pod, func(string) bool {
				uses = true
				return false
			})
			c.usesSecret[string(pod.UID)] = uses
		}
	}
}

// message returns what may be told of a message that a pod's container had a part in.
func (c *censor) message(uid, text string) string {
	if uses, isKnown := c.usesSecret[uid]; isKnown && !uses || text == "" || harmless.MatchString(text) {
		return text
	}
	return mayQuote
}

// event prepares an event for Value.
func (c *censor) event(e *wire.Event) {
	if e.Kubelet != nil && e.Object != nil && slices.Contains([]wire.Step{wire.StepCreate, wire.StepStart, wire.StepProbe, wire.StepStop}, e.Kubelet.Step) {
		e.Message = c.message(e.Object.UID, e.Message)
	}
	for _, plugin := range e.Plugins {
		for i, op := range plugin.Patch {
			plugin.Patch[i].Value, plugin.Patch[i].Was = c.Field(op.Path, op.Value), c.Field(op.Path, op.Was)
		}
	}
}

func (c *censor) Remarks(uid string, remarks []wire.Remark) {
	for i, remark := range remarks {
		if slices.Contains([]string{"Failed", "Unhealthy", "ProbeWarning"}, remark.Reason) {
			remarks[i].Message = c.message(uid, remark.Message)
		}
	}
}

func (c *censor) Object(key string, fields map[string]any) map[string]any {
	metadata := child(fields, "metadata")
	switch {
	case strings.HasPrefix(key, secretsPrefix) || fields["kind"] == "Secret" && fields["apiVersion"] == "v1":
		maps.DeleteFunc(fields, func(name string, _ any) bool {
			return !slices.Contains([]string{"apiVersion", "kind", "metadata", "type", "immutable", "data"}, name)
		})
		if child(fields, "data") == nil {
			delete(fields, "data")
		}
		// Tools other than kubectl also keep a copy of the object in an annotation.
		for _, values := range []map[string]any{child(fields, "data"), child(metadata, "annotations")} {
			for name := range values {
				values[name] = redact.Withheld
			}
		}
	case strings.HasPrefix(key, podsPrefix):
		uid, _ := metadata["uid"].(string)
		for _, list := range []string{"initContainerStatuses", "containerStatuses", "ephemeralContainerStatuses"} {
			statuses, _ := child(fields, "status")[list].([]any)
			for _, status := range statuses {
				c.containerStatus(uid, status)
			}
		}
	}
	clean, _ := c.Field("", fields).(map[string]any)
	return clean
}

func (c *censor) containerStatus(uid string, status any) {
	for _, when := range []string{"state", "lastState"} {
		for _, how := range []string{"waiting", "terminated"} {
			state := child(child(status, when), how)
			reason, _ := state["reason"].(string)
			if text, has := state["message"].(string); has && reason != "CrashLoopBackOff" && !strings.Contains(reason, "Image") {
				state["message"] = c.message(uid, text)
			}
		}
	}
}

// child returns the map under a name, or nil.
func child(parent any, name string) map[string]any {
	fields, _ := parent.(map[string]any)
	found, _ := fields[name].(map[string]any)
	return found
}
