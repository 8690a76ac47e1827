package volume

import (
	"context"
	"fmt"
	"io"
	"math/rand"
	"net/http"
	"strings"
	"testing"
	"testing/quick"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"controlplane.example/playground/backend/node/object"
	"controlplane.example/playground/backend/runtime"
)

// issuer is an API server that numbers its tokens, each good for an hour.
type issuer struct{ issued int }

func (i *issuer) RoundTrip(*http.Request) (*http.Response, error) {
	i.issued++
	body := fmt.Sprintf(`{"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "status": {"token": "t%d", "expirationTimestamp": %q}}`,
		i.issued, time.Now().Add(time.Hour).Format(time.RFC3339))
	return &http.Response{StatusCode: http.StatusCreated, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body))}, nil
}

// sandbox keeps the last write, as "PATH MODE DATA" for each file.
type sandbox struct {
	runtime.Sandbox
	files string
}

func (s *sandbox) WriteVolume(_ context.Context, _ string, files map[string]runtime.File) error {
	shown := map[string]string{}
	for name, file := range files {
		shown[name] = fmt.Sprintf("%o %s", file.Mode, file.Data)
	}
	s.files = fmt.Sprint(shown)
	return nil
}

// prepare gives every ConfigMap and Secret the keys a and b, but for the one named evil.
func prepare(t *testing.T, source string) (*v1.Pod, *Set, *Error) {
	t.Helper()
	pod := &v1.Pod{}
	text := `{metadata: {name: p, namespace: ns}, spec: {serviceAccountName: s, volumes: [{name: v, ` + source + `}], containers: [{volumeMounts: [{name: v}]}]}}`
	if err := yaml.UnmarshalStrict([]byte(text), pod); err != nil {
		t.Fatal(err)
	}
	get := func(_ object.Kind, name string, _ *bool) (object.Data, error) {
		if name == "evil" {
			return object.Data{Values: map[string]string{"a/../../x": ""}}, nil
		}
		return object.Data{Values: map[string]string{"a": "A"}, Binary: map[string][]byte{"b": []byte("B")}}, nil
	}
	set, failure := Prepare(t.Context(), pod, Sources{
		API:     corev1.NewForConfigOrDie(&rest.Config{Transport: &issuer{}, QPS: -1}),
		Objects: func(context.Context) object.Getter { return get }, Node: func() *v1.Node { return &v1.Node{} },
	})
	return pod, set, failure
}

func TestFilesAndFailures(t *testing.T) {
	for source, want := range map[string]string{
		`configMap: {name: c}`: "map[a:644 A b:644 B]",
		`secret: {secretName: s, defaultMode: 256, items: [{key: a, path: d/x}, {key: b, path: z, mode: 511}]}`: "map[d/x:400 A z:777 B]",
		`configMap: {name: c, optional: true, items: [{key: none, path: x}]}`:                                   "map[]",
		`downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}`:                            "map[name:644 p]",

		`configMap: {name: c, items: [{key: none, path: x}]}`: `MountVolume.SetUp failed for volume "v" : configmap references non-existent config key: none`,
		`configMap: {name: evil}`:                             "invalid path",
		`nfs: {server: s, path: /}`:                           `do not support the volume source "nfs"`,
		`hostPath: {path: /run/a.sock, type: Socket}`:         "hostPath type check failed",
	} {
		var got sandbox
		_, set, failure := prepare(t, source)
		if failure == nil {
			failure = set.Write(t.Context(), &got)
		}
		if failure != nil {
			got.files = failure.Error()
		}
		if !strings.Contains(got.files, want) {
			t.Errorf("%s: got %s, want %s", source, got.files, want)
		}
	}
}

func TestTokenIsRenewedAfterFourFifthsOfItsLife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got sandbox
		pod, set, failure := prepare(t, `projected: {sources: [{serviceAccountToken: {path: token}}]}`)
		if failure != nil {
			t.Fatal(failure)
		}
		if changed, _ := set.Refresh(t.Context(), pod, &got); changed != nil || time.Until(set.RefreshAt()) != 48*time.Minute {
			t.Errorf("changed %v, and due in %v", changed, time.Until(set.RefreshAt()))
		}
		<-time.After(48 * time.Minute)
		if _, failure := set.Refresh(t.Context(), pod, &got); failure != nil || got.files != "map[token:644 t2]" {
			t.Errorf("got %s, %v", got.files, failure)
		}
	})
}

func TestScratchStoresAreLabelsOfOneNodeAndDirectory(t *testing.T) {
	property := func(dir string) bool {
		store := scratchStore("node-1", dir)
		return len(validation.IsDNS1123Label(store)) == 0 && store == scratchStore("node-1", "/"+dir+"/./") &&
			store != scratchStore("node-2", dir) && store != scratchStore("node-1", dir+"/x")
	}
	if err := quick.Check(property, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}
