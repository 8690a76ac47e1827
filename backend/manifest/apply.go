// Package manifest applies the editor's text with kubectl's own apply code, and
// puts each error at the line that it is about. While the learner types, it checks
// and completes the text from the cluster's OpenAPI, which changes nothing there.
package manifest

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/printers"
	"k8s.io/cli-runtime/pkg/resource"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/kubectl/pkg/cmd/apply"
	"k8s.io/kubectl/pkg/cmd/delete"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"

	"controlplane.example/playground/backend/wire"
)

// Apply does what "kubectl apply -f" would: it goes on after an object that is
// refused, and stops at a syntax error. It returns an error only when the API
// server cannot be asked which kinds it has.
func Apply(ctx context.Context, config *rest.Config, namespace string, text []byte) (wire.Applied, error) {
	return (&applier{namespace: namespace}).run(ctx, config, text)
}

// DryRun is Apply with "--dry-run=server". It also tells how each object would
// be stored.
func DryRun(ctx context.Context, config *rest.Config, namespace string, text []byte) (wire.Applied, error) {
	return (&applier{namespace: namespace, dryRun: true}).run(ctx, config, text)
}

func (a *applier) run(ctx context.Context, config *rest.Config, text []byte) (wire.Applied, error) {
	documents, broken := parse(text)
	if len(documents) == 0 && broken == nil {
		broken = &wire.Problem{Line: 1, Message: "There is nothing to apply: the text holds no object."}
	}
	if len(documents) > 0 {
		if err := a.connect(ctx, config); err != nil {
			return wire.Applied{}, fmt.Errorf("the API server does not answer: %w", err)
		}
	}
	for _, d := range documents {
		var content any
		if err := json.Unmarshal(d.json, &content); err != nil {
			a.reject(d.line, err.Error())
			continue
		}
		a.text = d.text
		a.visit(content, placeOf(d))
	}
	if broken != nil {
		a.text = nil
		a.reject(broken.Line, broken.Message)
	}
	return wire.Applied{Results: a.results}, nil
}

type applier struct {
	config *rest.Config
	// namespace is for objects that name none.
	namespace string
	dryRun    bool
	// unborn holds the namespaces that this dry run only pretended to create.
	unborn  []string
	mapper  meta.RESTMapper
	results []wire.Result
	// text is the document being applied.
	text []byte
	// warnings holds the server's for the object being applied.
	warnings []string
}

func (a *applier) connect(ctx context.Context, config *rest.Config) error {
	a.config = rest.CopyConfig(config)
	a.config.UserAgent, a.config.QPS, a.config.WarningHandler = "editor", -1, a
	a.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return within{ctx, next} })
	client, err := discovery.NewDiscoveryClientForConfig(a.config)
	if err != nil {
		return err
	}
	groups, err := restmapper.GetAPIGroupResources(client)
	a.mapper = restmapper.NewDiscoveryRESTMapper(groups)
	return err
}

// within ties requests to a context, which kubectl's code does not take.
type within struct {
	ctx  context.Context
	next http.RoundTripper
}

func (w within) RoundTrip(r *http.Request) (*http.Response, error) {
	return w.next.RoundTrip(r.WithContext(w.ctx))
}

// HandleWarningHeader implements [rest.WarningHandler].
func (a *applier) HandleWarningHeader(_ int, _, text string) { a.warnings = append(a.warnings, text) }

func (a *applier) reject(line int, message string) {
	a.results = append(a.results, wire.Result{Line: line, Problems: []wire.Problem{{Line: line, Message: message + indentHint(a.text)}}})
}

// visit applies an object, or each item of a List.
func (a *applier) visit(content any, at place) {
	fields, ok := content.(map[string]any)
	if !ok {
		a.reject(at.line(""), "This is not a Kubernetes object: it needs the fields apiVersion, kind and metadata.")
		return
	}
	object := &unstructured.Unstructured{Object: fields}
	for _, required := range []string{"apiVersion", "kind"} {
		if value, _ := fields[required].(string); value == "" {
			a.reject(at.line(required), required+" is not set.")
			return
		}
	}
	if items, ok := fields["items"].([]any); ok {
		for i, item := range items {
			// The items of a PodList may leave their kind out.
			if inner, ok := item.(map[string]any); ok && inner["kind"] == nil && inner["apiVersion"] == nil {
				inner["apiVersion"], inner["kind"] = object.GetAPIVersion(), strings.TrimSuffix(object.GetKind(), "List")
			}
			a.visit(item, at.item(i))
		}
		return
	}
	if problem := checkMetadata(object, at); problem != nil {
		a.reject(problem.Line, problem.Message)
		return
	}
	a.warnings = nil
	result := wire.Result{Line: at.line("")}
	if err := a.applyOne(object, at, &result); err != nil {
		result.Problems = explain(err, object, at)
		if apierrors.IsNotFound(err) && slices.Contains(a.unborn, object.GetNamespace()) {
			result.Problems[0].Message += ". A dry run stores nothing, not even the Namespace above: apply that first."
		}
	}
	result.Warnings = a.warnings
	a.results = append(a.results, result)
}

// checkMetadata finds what kubectl would trip over before it sends anything.
func checkMetadata(object *unstructured.Unstructured, at place) *wire.Problem {
	if object.GetName() == "" {
		return &wire.Problem{Line: at.line("metadata.name"), Message: "metadata.name must be set, to a string. Apply cannot use generateName."}
	}
	if _, ok := object.Object["metadata"].(map[string]any)["namespace"].(string); !ok && object.Object["metadata"].(map[string]any)["namespace"] != nil {
		return &wire.Problem{Line: at.line("metadata.namespace"), Message: "metadata.namespace must be a string: put it in quotes."}
	}
	// kubectl would drop all annotations in silence if one were not a string.
	if _, _, err := unstructured.NestedNullCoercingStringMap(object.Object, "metadata", "annotations"); err != nil {
		return &wire.Problem{Line: at.line("metadata.annotations"), Message: "Each annotation must be a string: " + err.Error() + "."}
	}
	return nil
}

func (a *applier) applyOne(object *unstructured.Unstructured, at place, result *wire.Result) error {
	kind := object.GroupVersionKind()
	mapping, err := a.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return err
	}
	// The mapper also takes a kind in lower case, which the server does not.
	if exact, err := a.mapper.KindsFor(mapping.Resource); err == nil && exact[0].Kind != kind.Kind {
		return &meta.NoKindMatchError{GroupKind: kind.GroupKind(), SearchedVersions: []string{kind.Version}}
	}
	if mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		object.SetNamespace("")
	} else if object.GetNamespace() == "" {
		object.SetNamespace(a.namespace)
	}
	config := rest.CopyConfig(a.config)
	config.ContentConfig = resource.UnstructuredPlusDefaultContentConfig()
	config.GroupVersion, config.APIPath = new(kind.GroupVersion()), dynamic.LegacyAPIPathResolverFunc(kind)
	client, err := rest.RESTClientFor(config)
	if err != nil {
		return err
	}
	var out, notes bytes.Buffer
	options := &apply.ApplyOptions{
		FieldManager: apply.FieldManagerClientSideApply, ValidationDirective: metav1.FieldValidationStrict, Overwrite: true,
		Recorder: genericclioptions.NoopRecorder{}, PrintFlags: genericclioptions.NewPrintFlags(""), DeleteOptions: &delete.DeleteOptions{},
		VisitedUids: sets.New[types.UID](), VisitedNamespaces: sets.New[string](),
		ToPrinter: func(operation string) (printers.ResourcePrinter, error) {
			if a.dryRun {
				operation += " (server dry run)"
			}
			return &printers.NamePrinter{Operation: operation}, nil
		},
	}
	options.Out, options.ErrOut = &out, &notes
	info := &resource.Info{Client: client, Mapping: mapping, Namespace: object.GetNamespace(), Name: object.GetName(), Object: object.DeepCopy()}
	options.SetObjects([]*resource.Info{info})
	var live *unstructured.Unstructured
	if a.dryRun {
		options.DryRunStrategy = cmdutil.DryRunServer
		found, err := resource.NewHelper(client, mapping).Get(info.Namespace, info.Name)
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
		live, _ = found.(*unstructured.Unstructured)
	}
	err = options.Run()
	for note := range strings.Lines(notes.String()) {
		// The command's name is private to kubectl, and so left blank.
		a.warnings = append(a.warnings, strings.TrimSpace(strings.NewReplacer("Warning: ", "", "  apply", " kubectl apply", "  create", " kubectl create").Replace(note)))
	}
	result.Output = strings.TrimSpace(out.String())
	if stored, ok := info.Object.(*unstructured.Unstructured); ok && a.dryRun && err == nil {
		result.Differences = differences(object, live, stored, at)
		if live == nil && mapping.Resource.GroupResource().String() == "namespaces" {
			a.unborn = append(a.unborn, info.Name)
		}
	}
	return err
}
