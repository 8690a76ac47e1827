package docker

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/docker/confine"
	"controlplane.example/playground/backend/runtime/docker/pause/link"
)

func (s *sandbox) WriteVolume(ctx context.Context, volume string, files map[string]runtime.File) error {
	i, err := s.pod.Find(volume)
	if err != nil {
		return err
	}
	if !s.pod.Spec.Volumes[i].Projected {
		return fmt.Errorf("the volume %q is not a projected one", volume)
	}
	tree := link.Tree{Dir: confine.ProjectedDir(i), Files: map[string]link.File{}}
	for name, file := range files {
		clean := path.Clean(name)
		if !fs.ValidPath(clean) || clean == "." || strings.HasPrefix(clean, "..") {
			return fmt.Errorf("the path %q in the volume %q must be relative, and must not start with '..'", name, volume)
		}
		tree.Files[clean] = link.File{Data: file.Data, Mode: file.Mode.Perm()}
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	if _, err := s.call(ctx, link.Request{Project: &tree}); err != nil {
		return err
	}
	s.projected[volume] = tree.Files
	return nil
}

// furnish makes the files and directories that a container is about to mount.
func (s *sandbox) furnish(ctx context.Context, app confine.App) error {
	for _, sub := range app.SubPaths {
		if _, err := s.call(ctx, link.Request{MakeSubPath: &sub}); err != nil {
			return fmt.Errorf("cannot prepare subPath %q: %w", sub.Path, err)
		}
	}
	for _, point := range app.MountPoints {
		// This fails where a file has the name, and then the engine mounts on that.
		_, _ = s.call(ctx, link.Request{Place: &point})
	}
	tree := link.Tree{Dir: app.Dir, Files: map[string]link.File{}}
	if app.Message != "" {
		tree.Files[app.Message] = link.File{Mode: 0o666}
	}
	s.writing.Lock()
	for _, c := range app.Copies {
		// As on a real node, a subPath that names nothing is an empty directory.
		tree.Files[c.Name] = link.File{Mode: fs.ModeDir | 0o755}
		for name, file := range s.projected[c.Volume] {
			if name == c.SubPath || strings.HasPrefix(name, c.SubPath+"/") {
				tree.Files[c.Name+strings.TrimPrefix(name, c.SubPath)] = file
			}
		}
	}
	s.writing.Unlock()
	_, err := s.call(ctx, link.Request{Place: &tree})
	return err
}
