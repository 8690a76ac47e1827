package vfs

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"time"

	"controlplane.example/playground/backend/runtime"
)

const dataLink = "..data"

// Project replaces the disk's content at once, in the kubelet's layout: a directory
// named after the time, a link ..data to it, and a link for each top-level name. The
// files belong to group, which may read them, unless it is nil.
func (d *Disk) Project(files map[string]runtime.File, group *int64) error {
	draft := new(Pool).NewDisk(0o755)
	view := draft.View()
	if group != nil {
		view.User.GID = int(*group)
	}
	draft.root.gid = view.User.GID
	for name, file := range files {
		if !filepath.IsLocal(name) || strings.HasPrefix(name, "..") {
			return fmt.Errorf("invalid path %q in a volume", name)
		}
		if group != nil {
			file.Mode |= 0o440
		}
		err := view.MkdirAll(path.Dir(name), 0o755)
		if err == nil {
			err = view.WriteFile(name, file.Data, file.Mode.Perm())
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}

	defer d.pool.lock()()
	top := d.root.children
	var current *node
	if link := top[dataLink]; link != nil {
		current = top[string(link.data)]
	}
	if current != nil && same(current, draft.root) {
		return nil
	}
	stamp := time.Now().UTC().Format("..2006_01_02_15_04_05.000000000")
	links := map[string]string{dataLink: stamp}
	for name := range draft.root.children {
		links[name] = dataLink + "/" + name
	}
	cost := draft.used + nodeCost
	for _, target := range links {
		cost += nodeCost + int64(len(target))
	}
	if err := d.change(cost); err != nil {
		return err
	}
	// What is neither a link nor content is a mount point, and stays.
	for name, n := range top {
		if n == current || n.mode&fs.ModeSymlink != 0 || links[name] != "" {
			d.drop(n)
			delete(top, name)
		}
	}
	top[stamp] = draft.root
	for name, target := range links {
		top[name] = newNode(fs.ModeSymlink|0o777, 0, view.User.GID)
		top[name].data = []byte(target)
	}
	return nil
}

func same(a, b *node) bool {
	if a.mode != b.mode || !bytes.Equal(a.data, b.data) || len(a.children) != len(b.children) {
		return false
	}
	for name, child := range a.children {
		if other := b.children[name]; other == nil || !same(child, other) {
			return false
		}
	}
	return true
}
