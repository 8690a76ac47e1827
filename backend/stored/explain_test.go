package stored

import (
	"strings"
	"testing"
)

func TestExplainHasWordsForAnyValue(t *testing.T) {
	const secret = "k8s\x00\n\x0c\n\x02v1\x12\x06Secret\x12\x05\n\x03\n\x01s"
	for value, want := range map[string][3]string{
		secret: {"protobuf", "Secret", "not encrypted"},
		strings.Replace(secret, "Secret", "Gadget", 1): {"protobuf", "", `claims to be a "Gadget"`},
		secret[:9]:                              {"protobuf", "", "damaged"},
		`{"apiVersion":"a/v1","kind":"Widget"}`: {"JSON", "Widget", "Custom resources"},
		"\xd9\xd9\xf7\xa1\x44kind\x46Widget":    {"CBOR", "Widget", "feature gate"},
		"k8s:enc:aescbc:v1:key1:\xff:\x00":      {"encrypted", "", `"aescbc", and its key, "key1"`},
		"k8s:enc:":                              {"encrypted", "", "only the API server"},
		`{"a":1}`:                               {"foreign", "", "Not a Kubernetes object"},
		"apiVersion: v1\nkind: Pod":             {"foreign", "", "Not a Kubernetes object"},
		"":                                      {"empty", "", "no bytes"},
	} {
		got, kind := Explain("/key", []byte(value)), ""
		if got.Object != nil {
			kind = got.Object.GetKind()
		}
		if got.Encoding != want[0] || kind != want[1] || !strings.Contains(got.Explanation, want[2]) {
			t.Errorf("%q: got %+v, want %q", value, got, want)
		}
	}
}
