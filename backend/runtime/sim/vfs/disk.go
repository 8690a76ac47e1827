// Package vfs is the in-memory file system of simulated containers.
//
// A [Pool] bounds the memory of all its disks. A [Disk] is one tree: a container's
// root, a volume or a store. A [View] is what one process sees: disks mounted into
// one tree, from a working directory and with a user's rights. Errors are bare
// [syscall.Errno] values. Everything is safe for concurrent use.
package vfs

import (
	"io/fs"
	"sync"
	"syscall"
	"time"
)

const (
	// MaxDisk and MaxPool are in bytes. Beyond them a write fails with ENOSPC.
	MaxDisk = 128 << 20
	MaxPool = 512 << 20
	// nodeCost is what an empty file counts for, so that their number is bounded.
	nodeCost = 256
)

// Pool holds disks. Its zero value is ready.
type Pool struct {
	// mu guards every disk and node of the pool, since a path may cross any of them.
	mu   sync.Mutex
	used int64
}

// Disk is one tree of files.
type Disk struct {
	pool    *Pool
	root    *node
	used    int64
	freed   bool
	changed func()
}

type node struct {
	mode     fs.FileMode
	uid, gid int
	modified time.Time
	// data is a file's content, a link's target or a device's name.
	data     []byte
	children map[string]*node
	// links and opens keep the node's bytes counted against its disk.
	links, opens int
}

func newNode(mode fs.FileMode, uid, gid int) *node {
	n := &node{mode: mode, uid: uid, gid: gid, modified: time.Now(), links: 1}
	if mode.IsDir() {
		n.children = map[string]*node{}
	}
	return n
}

// NewDisk returns an empty disk whose top directory has the given permissions.
func (p *Pool) NewDisk(perm fs.FileMode) *Disk {
	return &Disk{pool: p, root: newNode(fs.ModeDir|perm, 0, 0)}
}

// OnChange has f called at every change, with the pool locked.
func (d *Disk) OnChange(f func()) {
	defer d.pool.lock()()
	d.changed = f
}

// Free empties the disk and gives its bytes back to the pool, whoever still refers
// to it. It cannot grow afterwards.
func (d *Disk) Free() {
	defer d.pool.lock()()
	d.pool.used -= d.used
	d.used, d.freed = 0, true
	d.root.erase()
}

func (n *node) erase() {
	for _, child := range n.children {
		child.erase()
	}
	n.data = nil
	clear(n.children)
}

func (p *Pool) lock() (unlock func()) {
	p.mu.Lock()
	return p.mu.Unlock
}

// change records a change that takes so many more bytes, or refuses it.
func (d *Disk) change(bytes int64) error {
	if bytes > 0 && (d.freed || bytes > MaxDisk-d.used || bytes > MaxPool-d.pool.used) {
		return syscall.ENOSPC
	}
	if d.freed {
		return nil
	}
	d.used += bytes
	d.pool.used += bytes
	if d.changed != nil {
		d.changed()
	}
	return nil
}

// drop takes one name of n away. A directory keeps its entries, for the sake of
// whoever has it mounted.
func (d *Disk) drop(n *node) {
	for _, child := range n.children {
		d.drop(child)
	}
	n.links--
	_ = d.change(-nodeCost)
	d.collect(n)
}

func (d *Disk) collect(n *node) {
	if n.links == 0 && n.opens == 0 && len(n.data) > 0 {
		_ = d.change(-int64(len(n.data)))
	}
}

// Share gives everything to a group that may write to it, as a pod's fsGroup does.
func (d *Disk) Share(gid int) {
	defer d.pool.lock()()
	var share func(*node)
	share = func(n *node) {
		n.gid, n.mode = gid, n.mode|0o660
		if n.mode.IsDir() {
			n.mode |= fs.ModeSetgid | 0o110
		}
		for _, child := range n.children {
			share(child)
		}
	}
	share(d.root)
	_ = d.change(0)
}

// Info describes a file.
type Info struct {
	Name            string
	Mode            fs.FileMode
	UID, GID, Links int
	Size            int64
	Modified        time.Time
	// Target is what a symbolic link points to.
	Target string
}

func (n *node) info(name string) Info {
	info := Info{Name: name, Mode: n.mode, UID: n.uid, GID: n.gid, Links: n.links, Size: int64(len(n.data)), Modified: n.modified}
	switch n.mode.Type() {
	case fs.ModeDir:
		info.Size, info.Links = 4096, 2
	case fs.ModeSymlink:
		info.Target = string(n.data)
	case fs.ModeDevice:
		info.Size = 0
	}
	return info
}

// Bits returns permissions as chmod numbers them.
func Bits(mode fs.FileMode) uint32 {
	bits := uint32(mode.Perm())
	for i, flag := range specialModes {
		if mode&flag != 0 {
			bits |= 0o1000 << i
		}
	}
	return bits
}

// Perm is the inverse of [Bits].
func Perm(bits uint32) fs.FileMode {
	mode := fs.FileMode(bits).Perm()
	for i, flag := range specialModes {
		if bits&(0o1000<<i) != 0 {
			mode |= flag
		}
	}
	return mode
}

var specialModes = []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid}
