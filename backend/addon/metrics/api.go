// Package metrics serves the resource metrics API, behind the API server's
// aggregator, for kubectl top and the autoscaler.
//
// It authorizes nothing: its listener must admit only the aggregator, which has.
// A node's usage is the sum of its containers'.
package metrics

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	nodeutil "k8s.io/component-helpers/node/util"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	quota "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/client-go/kubernetes"
	metrics "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"controlplane.example/playground/backend/node"
	"controlplane.example/playground/backend/stream"
)

type api struct {
	client  kubernetes.Interface
	sampler sampler
}

// Handler serves metrics.k8s.io/v1beta1 from what read returns.
func Handler(client kubernetes.Interface, read func(context.Context) []node.PodUsage) http.Handler {
	a := &api{client: client, sampler: sampler{read: read}}
	root := "GET /apis/" + metrics.SchemeGroupVersion.String()
	mux := http.NewServeMux()
	mux.HandleFunc(root, func(w http.ResponseWriter, _ *http.Request) {
		verbs := []string{"get", "list"}
		stream.Reply(w, http.StatusOK, metav1.APIResourceList{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: metrics.SchemeGroupVersion.String(),
			APIResources: []metav1.APIResource{{Name: "nodes", Kind: "NodeMetrics", Verbs: verbs}, {Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: verbs}},
		})
	})
	for _, path := range []string{"/pods", "/namespaces/{namespace}/pods", "/namespaces/{namespace}/pods/{name}"} {
		mux.Handle(root+path, serve("PodMetrics", a.pods))
	}
	for _, path := range []string{"/nodes", "/nodes/{name}"} {
		mux.Handle(root+path, serve("NodeMetrics", a.nodes))
	}
	return mux
}

func typeMeta(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: metrics.SchemeGroupVersion.String(), Kind: kind}
}

// serve answers a get or a list from all objects of a kind.
func serve(kind string, all func(context.Context) ([]metav1.Object, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		fail := func(err *apierrors.StatusError) {
			err.ErrStatus.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
			stream.Reply(w, int(err.ErrStatus.Code), err.ErrStatus)
		}
		byLabel, labelErr := labels.Parse(r.URL.Query().Get("labelSelector"))
		byField, fieldErr := fields.ParseSelector(r.URL.Query().Get("fieldSelector"))
		if err := errors.Join(labelErr, fieldErr); err != nil {
			fail(apierrors.NewBadRequest(err.Error()))
			return
		}
		objects, err := all(r.Context())
		if err != nil {
			fail(apierrors.NewInternalError(err))
			return
		}
		namespace, name := r.PathValue("namespace"), r.PathValue("name")
		items := []metav1.Object{}
		for _, o := range objects {
			if (namespace == "" || namespace == o.GetNamespace()) && (name == "" || name == o.GetName()) && byLabel.Matches(labels.Set(o.GetLabels())) &&
				byField.Matches(fields.Set{"metadata.name": o.GetName(), "metadata.namespace": o.GetNamespace()}) {
				items = append(items, o)
			}
		}
		switch {
		case name == "":
			stream.Reply(w, http.StatusOK, map[string]any{"apiVersion": typeMeta(kind).APIVersion, "kind": kind + "List", "metadata": struct{}{}, "items": items})
		case len(items) == 0:
			fail(apierrors.NewNotFound(metrics.Resource(strings.ToLower(kind)), name))
		default:
			stream.Reply(w, http.StatusOK, items[0])
		}
	}
}

func (a *api) pods(ctx context.Context) (all []metav1.Object, _ error) {
	before, after := a.sampler.window(ctx)
	for _, pod := range after.pods {
		if m, ok := podMetrics(pod, before, after); ok {
			m.TypeMeta = typeMeta("PodMetrics")
			all = append(all, &m)
		}
	}
	slices.SortFunc(all, func(a, b metav1.Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return all, nil
}

func (a *api) nodes(ctx context.Context) (all []metav1.Object, _ error) {
	nodes, err := a.client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	before, after := a.sampler.window(ctx)
	for _, n := range nodes.Items {
		if _, ready := nodeutil.GetNodeCondition(&n.Status, v1.NodeReady); ready != nil && ready.Status == v1.ConditionUnknown {
			continue
		}
		total := v1.ResourceList{v1.ResourceCPU: resource.Quantity{}, v1.ResourceMemory: resource.Quantity{}}
		for _, pod := range after.pods {
			if m, ok := podMetrics(pod, before, after); ok && pod.Pod.Spec.NodeName == n.Name {
				for _, c := range m.Containers {
					total = quota.Add(total, c.Usage)
				}
			}
		}
		all = append(all, &metrics.NodeMetrics{
			TypeMeta: typeMeta("NodeMetrics"), ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: n.Labels, CreationTimestamp: metav1.NewTime(after.at)},
			Timestamp: metav1.NewTime(after.at), Window: metav1.Duration{Duration: after.at.Sub(before.at)}, Usage: total,
		})
	}
	return all, nil
}
