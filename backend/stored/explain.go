package stored

import (
	"bytes"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/cbor/direct"
)

// Account is what can be told of a value.
type Account struct {
	// Encoding is "protobuf", "JSON", "CBOR", "encrypted", "foreign" or "empty".
	Encoding    string
	Explanation string
	// Object is nil unless the value can be decoded.
	Object *unstructured.Unstructured
}

// compactionKey is where API servers agree on who compacts.
const compactionKey = "compact_rev_key"

// Explain describes any value, in words for a learner.
func Explain(key string, value []byte) Account {
	object, encoding, err := Decode(value)
	switch {
	case err == nil && encoding == "JSON":
		return Account{encoding, "Custom resources and a few built-in kinds are stored as plain JSON.", object}
	case err == nil && object.GetKind() == "Secret":
		return Account{encoding, "This Secret is not encrypted: its data is legible in the raw bytes. Base64 is only how YAML shows bytes.", object}
	case err == nil:
		return Account{encoding, `Built-in kinds are stored as protobuf, after the four bytes "k8s\x00". Field names are not stored, nor is the resourceVersion: it is the key's revision.`, object}
	case len(value) == 0:
		return Account{Encoding: "empty", Explanation: "The key exists, and its value has no bytes."}
	case key == compactionKey:
		return Account{Encoding: "foreign", Explanation: "Not an object: the API server notes here the revision up to which it has asked etcd to compact."}
	}
	if rest, ok := bytes.CutPrefix(value, []byte("k8s:enc:")); ok {
		by := ""
		if parts := bytes.SplitN(rest[:min(len(rest), 200)], []byte(":"), 4); len(parts) == 4 {
			by = fmt.Sprintf(" The prefix names the provider, %q, and its key, %q.", parts[0], parts[2])
		}
		return Account{Encoding: "encrypted", Explanation: "Encrypted at rest: only the API server can read it." + by}
	}
	if rest, ok := bytes.CutPrefix(value, []byte("k8s\x00")); ok {
		what := "The rest is damaged."
		if envelope := new(runtime.Unknown); envelope.Unmarshal(rest) == nil && envelope.Kind != "" {
			what = fmt.Sprintf("It claims to be a %.60q of %.60q, and cannot be decoded as one here.", envelope.Kind, envelope.APIVersion)
		}
		return Account{Encoding: "protobuf", Explanation: "It starts as a protobuf object does. " + what}
	}
	if object = new(unstructured.Unstructured); bytes.HasPrefix(value, []byte("\xd9\xd9\xf7")) && direct.Unmarshal(value, &object.Object) == nil {
		return Account{"CBOR", "With the CBORServingAndStorage feature gate, custom resources are stored as CBOR, a binary form of JSON.", object}
	}
	return Account{Encoding: "foreign", Explanation: "Not a Kubernetes object. etcd stores any bytes, and checks none of them."}
}
