package sandbox

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/base64"
	"errors"
	"io"
	"os"
	"text/template"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/klog/v2"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/runtime"
)

//go:embed addons.yaml
var addonsTemplate string

// setUp creates what is missing of the cluster's own objects.
func (s *sandbox) setUp(ctx context.Context) error {
	config := s.plane.REST(controlplane.Supervisor)
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return err
	}
	ca, err := os.ReadFile(config.CAFile)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	if err := template.Must(template.New("").Parse(addonsTemplate)).Execute(&text, map[string]any{
		"AdminGroup": controlplane.AdminGroup, "StorageDriver": runtime.StorageDriver, "CA": base64.StdEncoding.EncodeToString(ca),
		"API": s.plane.APIAddress(), "ClusterDNS": clusterDNS, "DNS": dnsAddress, "Metrics": metricsAddress,
	}); err != nil {
		return err
	}
	var group errgroup.Group
	for decoder := yaml.NewYAMLToJSONDecoder(&text); ; {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(object); errors.Is(err, io.EOF) {
			return group.Wait()
		} else if err != nil {
			return err
		}
		group.Go(func() error { return ensure(ctx, client, object) })
	}
}

func ensure(ctx context.Context, client dynamic.Interface, object *unstructured.Unstructured) error {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	objects := client.Resource(resource).Namespace(object.GetNamespace())
	if _, err := objects.Get(ctx, object.GetName(), metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	_, err := objects.Create(ctx, object, metav1.CreateOptions{})
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) {
		// The learner's own objects or policies are in the way, which must not stop a start.
		klog.ErrorS(err, "Cannot restore an object", "kind", object.GetKind(), "name", object.GetName())
		return nil
	}
	return err
}
