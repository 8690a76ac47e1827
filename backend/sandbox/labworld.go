package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	authorization "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/judge"
	"controlplane.example/playground/backend/traffic"
	"controlplane.example/playground/backend/wire"
)

const (
	// askTimeout bounds a check's question to the API server.
	askTimeout = 5 * time.Second
	// fileTail is how much of a file a check sees.
	fileTail = 1 << 20
	// componentsAge is how old the components' status may get while a check reads it.
	componentsAge = 350 * time.Millisecond
)

func (s *sandbox) labWorld() judge.World {
	var asked time.Time
	return judge.World{
		Archive: s.inspector.Archive, Log: s.recorder.Log, Raft: s.etcdView.Cluster,
		File: s.labFile, Can: s.can, Refusal: s.refusal, Reaches: s.reaches,
		Components: func() ([]wire.Component, <-chan struct{}) {
			switch age := time.Since(asked); {
			case age > unwatchedPeriod/2:
				// Nobody has kept it fresh, and a stale one could pass a step.
				s.publish(new(s.status(s.ctx)))
				asked = time.Now()
			case age > componentsAge:
				asked = time.Now()
				s.statusChanged()
			}
			status, news := s.monitor.status.Get()
			return status.Components, news
		},
		Traffic: func() (all, run wire.Traffic) {
			all, _ = s.traffic.Ever()
			return all, s.traffic.Unbroken()
		},
		Faults: func() []string {
			titles := []string{}
			for _, f := range s.faults.InForce() {
				titles = append(titles, strings.TrimSpace(f.Name+" "+f.Target))
			}
			return titles
		},
		Signal: func(id string) (string, error) {
			for _, signal := range s.signals.Window(time.Now(), shortestWindow, nil).Signals {
				if string(signal.ID) == id {
					return string(signal.Now.Level), nil
				}
			}
			return "", fmt.Errorf("there is no signal %q", id)
		},
		Flag: func(component, name string) (string, error) {
			c := s.faultTarget(component)
			if c.Program == "" {
				return "", nil
			}
			// A manifest that is missing or broken gives no flag.
			value, _ := s.plane.Flag(c, name)
			return value, nil
		},
	}
}

func (s *sandbox) labFile(path string) (string, error) {
	base, name, _ := strings.Cut(path, "/")
	dir := map[string]string{"~": homeDir(s.Dir), "$CLUSTER": s.plane.Dir}[base]
	if dir == "" || !filepath.IsLocal(name) {
		return "", fmt.Errorf("%q is not under ~/ or $CLUSTER/", path)
	}
	// A pipe of that name must not hold the checks up.
	file, err := os.OpenFile(filepath.Join(dir, name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return "", err
	}
	text, err := io.ReadAll(io.NewSectionReader(file, max(0, info.Size()-fileTail), fileTail))
	return string(text), err
}

func unanswered(err error) error { return fmt.Errorf("the API server gives no answer: %w", err) }

// can takes a user's name, and after spaces any groups.
func (s *sandbox) can(ctx context.Context, who, verb, resource, namespace string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	name, groups, _ := strings.Cut(who, " ")
	resource, subresource, _ := strings.Cut(resource, "/")
	target := schema.ParseGroupResource(resource)
	spec := authorization.SubjectAccessReviewSpec{
		User: name, Groups: append(strings.Fields(groups), user.AllAuthenticated),
		ResourceAttributes: &authorization.ResourceAttributes{Verb: verb, Group: target.Group, Resource: target.Resource, Subresource: subresource, Namespace: namespace},
	}
	if home, _, err := serviceaccount.SplitUsername(name); err == nil {
		spec.Groups = append(spec.Groups, serviceaccount.MakeGroupNames(home)...)
	}
	review, err := s.api.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorization.SubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
	if err != nil {
		return false, unanswered(err)
	}
	return review.Status.Allowed, nil
}

func (s *sandbox) refusal(ctx context.Context, manifest string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	object := new(unstructured.Unstructured)
	if err := yaml.Unmarshal([]byte(manifest), object); err != nil {
		return "", err
	}
	config := s.plane.REST(controlplane.Supervisor)
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return "", err
	}
	served, err := s.api.DiscoveryClient.ServerResourcesForGroupVersionWithContext(ctx, object.GetAPIVersion())
	if err != nil {
		return "", unanswered(err)
	}
	at := slices.IndexFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == object.GetKind() && !strings.Contains(r.Name, "/") })
	if at < 0 {
		return "", fmt.Errorf("the API server does not serve %s", object.GetKind())
	}
	if served.APIResources[at].Namespaced && object.GetNamespace() == "" {
		object.SetNamespace(metav1.NamespaceDefault)
	}
	_, err = client.Resource(object.GroupVersionKind().GroupVersion().WithResource(served.APIResources[at].Name)).Namespace(object.GetNamespace()).
		Create(ctx, object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	switch {
	case err == nil || apierrors.IsAlreadyExists(err):
		return "", nil
	case !errors.As(err, new(*apierrors.StatusError)) || apierrors.IsTimeout(err) || apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err):
		return "", unanswered(err)
	}
	return err.Error(), nil
}

func (s *sandbox) reaches(ctx context.Context, from, url string) (bool, error) {
	address, err := netip.ParseAddr(from)
	if err != nil {
		return false, err
	}
	if !strings.Contains(url, "://") {
		url = "http://" + url
	}
	return traffic.Get(ctx, &http.Transport{DialContext: s.network.Dialer(address), DisableKeepAlives: true}, url) == nil, ctx.Err()
}
