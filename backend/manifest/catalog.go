package manifest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/openapi"
	"k8s.io/client-go/rest"
)

const (
	// freshFor is how long the list of kinds is used before the server is asked again.
	freshFor = 2 * time.Second
	// askTimeout keeps a frozen API server from holding up the editor.
	askTimeout = 5 * time.Second
)

// Catalog knows the cluster's kinds and their schemas. It reads only discovery and
// OpenAPI, only on demand, and keeps what it last saw while the API server is down.
type Catalog struct {
	// Config says where the API server is now.
	Config func() *rest.Config

	mu    sync.Mutex
	asked time.Time
	down  bool
	// kinds has each group's preferred version first.
	kinds     []metav1.GroupVersionKind
	paths     map[string]openapi.GroupVersion
	documents map[string]schemaDocument
}

type schemaDocument struct {
	// url holds a hash of the content.
	url   string
	kinds map[metav1.GroupVersionKind]*schema
}

var errNoSchemas = errors.New("the API server has not sent its schemas")

// served returns the kinds that can be created, or nil if they are not known.
func (c *Catalog) served() []metav1.GroupVersionKind {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.asked) > freshFor {
		c.down = c.refresh() != nil
		c.asked = time.Now()
	}
	return c.kinds
}

func (c *Catalog) refresh() error {
	config := c.Config()
	config.UserAgent, config.Timeout, config.WarningHandler = "editor", askTimeout, rest.NoWarnings{}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	paths, err := client.OpenAPIV3().Paths()
	if err != nil {
		return err
	}
	groups, lists, err := client.ServerGroupsAndResources()
	// One aggregated API that is down must not hide the others.
	if err != nil && !discovery.IsGroupDiscoveryFailedError(err) {
		return err
	}
	byVersion := map[string][]metav1.APIResource{}
	for _, list := range lists {
		byVersion[list.GroupVersion] = list.APIResources
	}
	c.paths, c.kinds = paths, nil
	for _, group := range groups {
		for _, version := range group.Versions {
			for _, resource := range byVersion[version.GroupVersion] {
				if !strings.Contains(resource.Name, "/") && slices.Contains(resource.Verbs, "create") {
					c.kinds = append(c.kinds, metav1.GroupVersionKind{Group: group.Name, Version: version.Version, Kind: resource.Kind})
				}
			}
		}
	}
	return nil
}

func (c *Catalog) schemaOf(kind metav1.GroupVersionKind) (*schema, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	path := "apis/" + apiVersion(kind)
	if kind.Group == "" {
		path = "api/" + kind.Version
	}
	source, listed := c.paths[path]
	if listed && !c.down && source.ServerRelativeURL() != c.documents[path].url {
		if err := c.load(path, source); err != nil {
			c.down, c.asked = true, time.Now()
		}
	}
	if found := c.documents[path].kinds[kind]; found != nil {
		return found, nil
	}
	return nil, errNoSchemas
}

func (c *Catalog) load(path string, source openapi.GroupVersion) error {
	text, err := source.Schema("application/json")
	if err != nil {
		return err
	}
	kinds, err := parseSchemas(text)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if c.documents == nil {
		c.documents = map[string]schemaDocument{}
	}
	c.documents[path] = schemaDocument{source.ServerRelativeURL(), kinds}
	return nil
}

func apiVersion(kind metav1.GroupVersionKind) string {
	return runtimeschema.GroupVersion{Group: kind.Group, Version: kind.Version}.String()
}

func kindOf(apiVersion, kind string) metav1.GroupVersionKind {
	return metav1.GroupVersionKind(runtimeschema.FromAPIVersionAndKind(apiVersion, kind))
}
