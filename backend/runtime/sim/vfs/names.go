package vfs

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Stat follows a link at the end of name.
func (v View) Stat(name string) (Info, error) { return v.stat(name, true) }

// Lstat describes a link itself.
func (v View) Lstat(name string) (Info, error) { return v.stat(name, false) }

func (v View) stat(name string, follow bool) (Info, error) {
	defer v.table.pool.lock()()
	e, err := v.existing(name, follow)
	if err != nil {
		return Info{}, err
	}
	return e.info(path.Base(name)), nil
}

// IsDir reports whether name leads to a directory.
func (v View) IsDir(name string) bool {
	info, _ := v.Stat(name)
	return info.Mode.IsDir()
}

// Access returns nil if the user has all the rights wanted.
func (v View) Access(name string, want Access) error {
	defer v.table.pool.lock()()
	e, err := v.existing(name, true)
	if err != nil {
		return err
	}
	return v.check(e.place, want)
}

// ReadDir returns entries in the order of their names.
func (v View) ReadDir(name string) ([]Info, error) {
	defer v.table.pool.lock()()
	e, err := v.existing(name, true)
	if err != nil {
		return nil, err
	} else if !e.mode.IsDir() {
		return nil, syscall.ENOTDIR
	} else if err := v.check(e.place, Read); err != nil {
		return nil, err
	}
	var infos []Info
	for _, name := range slices.Sorted(maps.Keys(e.children)) {
		child := e.children[name]
		infos = append(infos, cmp.Or(v.table.mounts[child].node, child).info(name))
	}
	return infos, nil
}

func (v View) add(name string, mode fs.FileMode, data string) error {
	defer v.table.pool.lock()()
	e, err := v.walk(name, false)
	if err == nil {
		_, err = v.create(e, mode, []byte(data))
	}
	return err
}

// Mkdir applies the view's umask.
func (v View) Mkdir(name string, perm fs.FileMode) error {
	return v.add(name, fs.ModeDir|perm&^v.Umask, "")
}

// MkdirAll makes whatever directories are missing.
func (v View) MkdirAll(name string, perm fs.FileMode) error {
	if v.IsDir(name) {
		return nil
	}
	err := v.Mkdir(name, perm)
	if parent := path.Dir(path.Clean(name)); errors.Is(err, syscall.ENOENT) && parent != name {
		if err = v.MkdirAll(parent, perm); err == nil {
			err = v.Mkdir(name, perm)
		}
	}
	return err
}

// Symlink makes name point to target.
func (v View) Symlink(target, name string) error {
	if target == "" {
		return syscall.ENOENT
	} else if len(target) > maxPath {
		return syscall.ENAMETOOLONG
	}
	return v.add(name, fs.ModeSymlink|0o777, target)
}

// Mknod makes a file that stands for a device. See [File.Device].
func (v View) Mknod(name, device string) error { return v.add(name, fs.ModeDevice|0o666, device) }

// Link gives a file another name.
func (v View) Link(old, name string) error {
	defer v.table.pool.lock()()
	from, err := v.existing(old, false)
	if err != nil {
		return err
	}
	to, err := v.walk(name, false)
	switch {
	case err != nil:
		return err
	case to.node == nil && (to.disk != from.disk || from.readOnly):
		return syscall.EXDEV
	case to.node == nil && from.mode.IsDir():
		return syscall.EPERM
	}
	if _, err = v.create(to, 0, nil); err == nil {
		to.dir.children[to.name] = from.node
		from.links++
	}
	return err
}

func (v View) mayUnlink(e entry) error {
	if e.name == "" {
		return syscall.EINVAL
	} else if err := v.check(e.dir, Write); err != nil {
		return err
	} else if _, mounted := v.table.mounts[e.dir.children[e.name]]; mounted {
		return syscall.EBUSY
	} else if e.dir.mode&fs.ModeSticky != 0 && !v.owns(e.node) && !v.owns(e.dir.node) {
		return syscall.EPERM
	}
	return nil
}

func (v View) owns(n *node) bool { return v.User.Override || v.User.UID == n.uid }

// Remove deletes a file or an empty directory.
func (v View) Remove(name string) error {
	defer v.table.pool.lock()()
	e, err := v.existing(name, false)
	if err != nil {
		return err
	} else if err := v.mayUnlink(e); err != nil {
		return err
	} else if len(e.children) > 0 {
		return syscall.ENOTEMPTY
	}
	delete(e.dir.children, e.name)
	e.dir.modified = time.Now()
	e.disk.drop(e.node)
	return nil
}

// Rename fails with EXDEV between disks.
func (v View) Rename(old, name string) error {
	defer v.table.pool.lock()()
	from, err := v.existing(old, false)
	if err != nil {
		return err
	}
	to, err := v.walk(name, false)
	switch {
	case err != nil:
		return err
	case from.node == to.node:
		return nil
	case from.name == "" || to.name == "" || slices.Contains(to.trail, from.place):
		return syscall.EINVAL
	case !from.mode.IsDir() && strings.HasSuffix(name, "/"):
		return syscall.ENOTDIR
	case from.dir.disk != to.dir.disk:
		return syscall.EXDEV
	case from.mode.IsDir() && len(to.trail) > len(from.trail) && len(to.trail)+from.depth() > maxDepth:
		return syscall.ENAMETOOLONG
	}
	if err := cmp.Or(v.mayUnlink(from), v.check(to.dir, Write)); err != nil {
		return err
	}
	if to.node != nil {
		switch err := v.mayUnlink(to); {
		case err != nil:
			return err
		case from.mode.IsDir() && !to.mode.IsDir():
			return syscall.ENOTDIR
		case !from.mode.IsDir() && to.mode.IsDir():
			return syscall.EISDIR
		case len(to.children) > 0:
			return syscall.ENOTEMPTY
		}
		to.disk.drop(to.node)
	}
	delete(from.dir.children, from.name)
	to.dir.children[to.name] = from.node
	return to.disk.change(0)
}

func (n *node) depth() (depth int) {
	for _, child := range n.children {
		depth = max(depth, 1+child.depth())
	}
	return depth
}

// alter changes a file's attributes, if allowed says so.
func (v View) alter(name string, allowed func(*node) bool, change func(*node)) error {
	defer v.table.pool.lock()()
	e, err := v.existing(name, true)
	if err != nil {
		return err
	} else if e.readOnly {
		return syscall.EROFS
	} else if !allowed(e.node) {
		return syscall.EPERM
	}
	change(e.node)
	return e.disk.change(0)
}

// Chmod sets permissions.
func (v View) Chmod(name string, perm fs.FileMode) error {
	return v.alter(name, v.owns, func(n *node) { n.mode = n.mode.Type() | perm&^fs.ModeType })
}

// Chown sets the owner and the group.
func (v View) Chown(name string, uid, gid int) error {
	allowed := func(n *node) bool {
		return v.User.Chown || n.uid == v.User.UID && uid == n.uid && (gid == n.gid || v.User.inGroup(gid))
	}
	return v.alter(name, allowed, func(n *node) { n.uid, n.gid = uid, gid })
}

// Touch sets the time of the last change.
func (v View) Touch(name string, at time.Time) error {
	return v.alter(name, func(n *node) bool { return v.owns(n) || v.User.may(n, Write) }, func(n *node) { n.modified = at })
}
