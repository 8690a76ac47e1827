package inspect

import (
	"encoding/json"
	"strings"
	"testing"

	"go.etcd.io/etcd/api/v3/mvccpb"
)

func TestASecretsValuesAreNeverShown(t *testing.T) {
	const key = "/registry/secrets/default/s"
	in := New()
	for i, value := range []string{"Zmlyc3Q=", "c2Vjb25k"} {
		secret := strings.ReplaceAll(`{"apiVersion": "v1", "kind": "Secret", "data": {"password": "VALUE"},
			"metadata": {"name": "s", "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "VALUE"}}}`, "VALUE", value)
		revision := int64(i + 1)
		in.Archive.Commit(&mvccpb.KeyValue{Key: []byte(key), Value: []byte(secret), ModRevision: revision, Version: revision}, false)
		object, err := in.Object(key, 0, Surroundings{})
		if err != nil {
			t.Fatal(err)
		}
		difference, err := in.Difference(key, revision)
		if text, _ := json.Marshal([]any{object, difference}); err != nil || strings.Contains(string(text), value) || !strings.Contains(object.Spec, "password") {
			t.Errorf("%s: %v", text, err)
		}
	}
}
