package volume

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"strings"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/fieldpath"

	"controlplane.example/playground/backend/node/object"
	"controlplane.example/playground/backend/node/podspec"
	"controlplane.example/playground/backend/runtime"
)

// projectionOf gives the simpler kinds of volume the general form. It is nil for
// a volume whose files do not come from the API.
func projectionOf(spec *v1.Volume) *v1.ProjectedVolumeSource {
	one := func(mode *int32, source v1.VolumeProjection) *v1.ProjectedVolumeSource {
		return &v1.ProjectedVolumeSource{DefaultMode: mode, Sources: []v1.VolumeProjection{source}}
	}
	if c := spec.ConfigMap; c != nil {
		return one(c.DefaultMode, v1.VolumeProjection{ConfigMap: &v1.ConfigMapProjection{LocalObjectReference: c.LocalObjectReference, Items: c.Items, Optional: c.Optional}})
	}
	if s := spec.Secret; s != nil {
		name := v1.LocalObjectReference{Name: s.SecretName}
		return one(s.DefaultMode, v1.VolumeProjection{Secret: &v1.SecretProjection{LocalObjectReference: name, Items: s.Items, Optional: s.Optional}})
	}
	if d := spec.DownwardAPI; d != nil {
		return one(d.DefaultMode, v1.VolumeProjection{DownwardAPI: &v1.DownwardAPIProjection{Items: d.Items}})
	}
	return spec.Projected
}

func describe(projection *v1.ProjectedVolumeSource) string {
	var parts []string
	for _, source := range projection.Sources {
		switch {
		case source.ConfigMap != nil:
			parts = append(parts, "ConfigMap "+source.ConfigMap.Name)
		case source.Secret != nil:
			parts = append(parts, "Secret "+source.Secret.Name)
		case source.DownwardAPI != nil:
			parts = append(parts, "fields of the pod")
		case source.ServiceAccountToken != nil:
			parts = append(parts, "a service account token")
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no files")
}

// payload is files by their paths within a volume.
type payload struct {
	files       map[string]runtime.File
	defaultMode *int32
}

func (p payload) add(name string, data []byte, mode *int32) {
	bits := *cmp.Or(mode, p.defaultMode, new(v1.ProjectedVolumeSourceDefaultMode))
	p.files[path.Clean(name)] = runtime.File{Data: data, Mode: fs.FileMode(bits) & fs.ModePerm}
}

// project reads all sources at once. Where two give the same path, the later wins.
func (s *Set) project(ctx context.Context, pod *v1.Pod, projection *v1.ProjectedVolumeSource) (map[string]runtime.File, error) {
	parts, errs := make([]payload, len(projection.Sources)), make([]error, len(projection.Sources))
	var reads sync.WaitGroup
	for i := range parts {
		parts[i] = payload{map[string]runtime.File{}, projection.DefaultMode}
		reads.Go(func() { errs[i] = s.read(ctx, pod, &projection.Sources[i], parts[i]) })
	}
	reads.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	files := map[string]runtime.File{}
	for _, part := range parts {
		maps.Copy(files, part.files)
	}
	for name := range files {
		// The keys of an object that was written straight into etcd can be anything.
		if !fs.ValidPath(name) || name == "." || strings.HasPrefix(name, "..") {
			return nil, fmt.Errorf("invalid path: must be relative and must not start with '..': %s", name)
		}
	}
	return files, nil
}

func (s *Set) read(ctx context.Context, pod *v1.Pod, source *v1.VolumeProjection, into payload) error {
	switch {
	case source.ConfigMap != nil:
		return into.addObject(s.sources.Objects(ctx), object.ConfigMap, source.ConfigMap.Name, source.ConfigMap.Items, source.ConfigMap.Optional)
	case source.Secret != nil:
		return into.addObject(s.sources.Objects(ctx), object.Secret, source.Secret.Name, source.Secret.Items, source.Secret.Optional)
	case source.DownwardAPI != nil:
		return into.addFields(pod, source.DownwardAPI.Items, s.sources.Node().Status.Allocatable)
	case source.ServiceAccountToken != nil:
		token, err := s.tokens.get(ctx, s.sources.API, pod, source.ServiceAccountToken)
		into.add(source.ServiceAccountToken.Path, []byte(token), nil)
		return err
	case *source == v1.VolumeProjection{}:
		return nil
	}
	return unsupported(source)
}

func (p payload) addObject(get object.Getter, kind object.Kind, name string, items []v1.KeyToPath, optional *bool) error {
	data, err := get(kind, name, optional)
	if err != nil {
		return err
	}
	content := map[string][]byte{}
	maps.Copy(content, data.Binary)
	for key, value := range data.Values {
		content[key] = []byte(value)
	}
	if len(items) == 0 {
		for key, value := range content {
			p.add(key, value, nil)
		}
	}
	for _, item := range items {
		switch value, found := content[item.Key]; {
		case found:
			p.add(item.Path, value, item.Mode)
		case optional != nil && *optional:
		case kind == object.Secret:
			return fmt.Errorf("references non-existent secret key: %s", item.Key)
		default:
			return fmt.Errorf("configmap references non-existent config key: %s", item.Key)
		}
	}
	return nil
}

func (p payload) addFields(pod *v1.Pod, items []v1.DownwardAPIVolumeFile, allocatable v1.ResourceList) error {
	for _, item := range items {
		var value string
		var err error
		if ref := item.FieldRef; ref != nil {
			value, err = fieldpath.ExtractFieldPathAsString(pod, ref.FieldPath)
		} else if ref := item.ResourceFieldRef; ref != nil {
			value, err = podspec.ResourceField(pod, ref.ContainerName, ref, allocatable)
		}
		if err != nil {
			return err
		}
		p.add(item.Path, []byte(value), item.Mode)
	}
	return nil
}
