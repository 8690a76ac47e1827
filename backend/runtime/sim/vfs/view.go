package vfs

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
)

const (
	maxName  = 255
	maxPath  = 4096
	maxLinks = 40
	// maxDepth keeps whatever walks a tree from recursing without end.
	maxDepth = 256
)

// Access is a set of the rights to read, write and execute.
type Access fs.FileMode

// The rights, numbered as in a file's mode.
const (
	Execute Access = 1 << iota
	Write
	Read
)

// User is whose rights a view has.
type User struct {
	UID, GID int
	Groups   []int
	// Override and Chown are the capabilities DAC_OVERRIDE and CHOWN.
	Override, Chown bool
}

// Root may do anything.
var Root = User{Override: true, Chown: true}

func (u User) inGroup(gid int) bool { return gid == u.GID || slices.Contains(u.Groups, gid) }

func (u User) may(n *node, want Access) bool {
	have := Access(n.mode.Perm())
	switch {
	case u.Override:
		return want&Execute == 0 || n.mode.IsDir() || have&0o111 != 0
	case u.UID == n.uid:
		have >>= 6
	case u.inGroup(n.gid):
		have >>= 3
	}
	return have&want == want
}

// View is a process's window on a mount table. Copies share the table.
type View struct {
	User User
	// Dir is the working directory, as an absolute path.
	Dir   string
	Umask fs.FileMode
	table *table
}

type table struct {
	pool   *Pool
	root   place
	mounts map[*node]place
}

// place is a node as reached through a mount.
type place struct {
	*node
	disk     *Disk
	readOnly bool
}

// View returns a new mount table with only this disk in it, as root sees it.
func (d *Disk) View() View {
	return View{User: Root, Dir: "/", table: &table{pool: d.pool, root: place{node: d.root, disk: d}, mounts: map[*node]place{}}}
}

// Seal makes the table's top disk read-only. What is mounted on it stays as it is.
func (v View) Seal() {
	defer v.table.pool.lock()()
	v.table.root.readOnly = true
}

// Mount puts a file or directory of a disk of the same pool at target. A source
// that is missing becomes a directory.
func (v View) Mount(target string, disk *Disk, source string, readOnly bool) error {
	from := disk.View()
	info, err := from.Stat(source)
	if err != nil {
		info, _ = from.Stat("/")
		if err := from.MkdirAll(source, info.Mode&^fs.ModeDir); err != nil {
			return err
		}
	}
	if err := v.MkdirAll(path.Dir(path.Clean(target)), 0o755); err != nil {
		return err
	}
	defer v.table.pool.lock()()
	src, err := from.existing(source, true)
	if err != nil {
		return err
	}
	at, err := v.walk(target, true)
	if err != nil {
		return err
	}
	if at.node == nil {
		// Even a read-only volume gets the mount point that another needs.
		at.dir.readOnly = false
		if at.node, err = v.create(at, src.mode.Type()|0o755, nil); err != nil {
			return err
		}
	} else if at.mode.IsDir() != src.mode.IsDir() {
		return syscall.ENOTDIR
	} else if at.name == "" {
		return syscall.EINVAL
	}
	src.opens++
	v.table.mounts[at.dir.children[at.name]] = place{src.node, disk, readOnly}
	return nil
}

// Abs returns a clean absolute path, without following links.
func (v View) Abs(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(v.Dir, name)
}

// entry is where a path leads. Its node is nil if only the last name is missing,
// and its name is empty if the path ends in no name of its own, as / and .. do.
type entry struct {
	place
	dir   place
	name  string
	trail []place
}

func (v View) walk(name string, follow bool) (entry, error) {
	if name == "" {
		return entry{}, syscall.ENOENT
	} else if len(name) > maxPath {
		return entry{}, syscall.ENAMETOOLONG
	}
	if !path.IsAbs(name) {
		name = v.Dir + "/" + name
	}
	trail := append(make([]place, 0, 8), v.table.root)
	var last string
	for links := 0; ; {
		var part string
		var slash bool
		part, name, slash = strings.Cut(strings.TrimLeft(name, "/"), "/")
		dir := trail[len(trail)-1]
		switch {
		case part == "" && last == "":
			return entry{place: dir, trail: trail}, nil
		case part == "":
			return entry{dir, trail[len(trail)-2], last, trail[:len(trail)-1]}, nil
		case len(part) > maxName || len(trail) > maxDepth:
			return entry{}, syscall.ENAMETOOLONG
		case !v.User.may(dir.node, Execute):
			return entry{}, syscall.EACCES
		case part == "..":
			trail = trail[:max(1, len(trail)-1)]
			fallthrough
		case part == ".":
			last = ""
			continue
		}
		next := place{dir.children[part], dir.disk, dir.readOnly}
		if mounted, ok := v.table.mounts[next.node]; ok {
			next = mounted
		}
		switch {
		case next.node == nil && strings.Trim(name, "/") == "":
			return entry{next, dir, part, trail}, nil
		case next.node == nil:
			return entry{}, syscall.ENOENT
		case next.mode&fs.ModeSymlink != 0 && (follow || slash):
			if links++; links > maxLinks {
				return entry{}, syscall.ELOOP
			}
			if slash {
				name = "/" + name
			}
			if name, last = string(next.data)+name, ""; path.IsAbs(name) {
				trail = trail[:1]
			}
		case slash && !next.mode.IsDir():
			return entry{}, syscall.ENOTDIR
		default:
			trail, last = append(trail, next), part
		}
	}
}

func (v View) existing(name string, follow bool) (entry, error) {
	e, err := v.walk(name, follow)
	if err == nil && e.node == nil {
		err = syscall.ENOENT
	}
	return e, err
}

func (v View) check(p place, want Access) error {
	if want&Write != 0 && p.readOnly && p.mode&fs.ModeDevice == 0 {
		return syscall.EROFS
	}
	if !v.User.may(p.node, want) {
		return syscall.EACCES
	}
	return nil
}

func (v View) create(at entry, mode fs.FileMode, data []byte) (*node, error) {
	if at.node != nil {
		return nil, syscall.EEXIST
	} else if at.dir.links == 0 {
		return nil, syscall.ENOENT
	}
	if err := v.check(at.dir, Write); err != nil {
		return nil, err
	}
	if err := at.disk.change(nodeCost + int64(len(data))); err != nil {
		return nil, err
	}
	n := newNode(mode, v.User.UID, v.User.GID)
	if n.data = data; at.dir.mode&fs.ModeSetgid != 0 {
		if n.gid = at.dir.gid; mode.IsDir() {
			n.mode |= fs.ModeSetgid
		}
	}
	at.dir.children[at.name], at.dir.modified = n, n.modified
	return n, nil
}
