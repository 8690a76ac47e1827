//go:build linux

package main

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"sync"
	"time"

	"controlplane.example/playground/backend/runtime/docker/pause/link"
)

// files writes to the pod's volumes. Every path goes through an [os.Root], since
// the pod can plant links in the writable ones.
type files struct {
	sync.Mutex
	own *os.Root
	// group is the pod's fsGroup, or negative.
	group int
}

func (f *files) setup(s link.Setup) error {
	f.group = s.FSGroup
	// The engine mounts these same two files in every container of the pod.
	errs := []error{
		os.WriteFile("/etc/hosts", []byte(s.Hosts), 0o644),
		os.WriteFile("/etc/resolv.conf", []byte(s.ResolvConf), 0o644),
	}
	for _, dir := range s.Empty {
		errs = append(errs, os.Chmod(dir, 0o777), f.shareVolume(dir))
	}
	for _, dir := range s.Stores {
		errs = append(errs, f.shareVolume(dir))
	}
	for _, dir := range s.Projected {
		errs = append(errs, f.own.Mkdir(dir, 0o777), f.share(f.own, dir, 0o440))
	}
	return errors.Join(errs...)
}

func (f *files) shareVolume(dir string) error {
	volume, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = volume.Close() }()
	return f.share(volume, ".", 0o660)
}

// share gives a tree to the fsGroup, with the modes that the kubelet gives.
func (f *files) share(root *os.Root, dir string, access fs.FileMode) error {
	if f.group < 0 {
		return nil
	}
	return fs.WalkDir(root.FS(), dir, func(name string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err == nil && info.Mode()&fs.ModeSymlink == 0 {
			mode := info.Mode() | access
			if info.IsDir() {
				mode |= fs.ModeSetgid | 0o110
			}
			err = errors.Join(root.Lchown(name, -1, f.group), root.Chmod(name, mode))
		}
		// Another pod may be at work in a store.
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func (f *files) place(tree link.Tree) error {
	if err := f.own.MkdirAll(tree.Dir, 0o755); err != nil {
		return err
	}
	for name, file := range tree.Files {
		name = path.Join(tree.Dir, name)
		var err error
		if file.Mode.IsDir() {
			err = f.own.MkdirAll(name, file.Mode.Perm())
		} else if err = f.own.MkdirAll(path.Dir(name), 0o755); err == nil {
			err = f.own.WriteFile(name, file.Data, file.Mode.Perm())
		}
		if err != nil {
			return err
		}
	}
	return f.share(f.own, tree.Dir, 0o440)
}

// project writes a new version beside the old, and turns ..data to it by a rename.
func (f *files) project(tree link.Tree) error {
	in := func(name string) string { return path.Join(tree.Dir, name) }
	version := time.Now().UTC().Format("..2006_01_02_15_04_05.") + rand.Text()[:10]
	if err := f.place(link.Tree{Dir: in(version), Files: tree.Files}); err != nil {
		return errors.Join(err, f.own.RemoveAll(in(version)))
	}
	if err := errors.Join(f.own.Symlink(version, in("..data_tmp")), f.own.Rename(in("..data_tmp"), in("..data"))); err != nil {
		return err
	}
	wanted := map[string]bool{version: true, "..data": true}
	for name := range tree.Files {
		top, _, _ := strings.Cut(name, "/")
		wanted[top] = true
		if err := f.own.Symlink("..data/"+top, in(top)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	entries, err := fs.ReadDir(f.own.FS(), tree.Dir)
	for _, entry := range entries {
		// A directory of another name is the mount point of a nested volume.
		mountPoint := entry.Type()&fs.ModeSymlink == 0 && !strings.HasPrefix(entry.Name(), "..")
		if !wanted[entry.Name()] && !mountPoint {
			err = errors.Join(err, f.own.RemoveAll(in(entry.Name())))
		}
	}
	return err
}

func (f *files) tail(name string) ([]byte, error) {
	const limit = 4096
	file, err := f.own.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(file, max(0, size-limit), limit))
}

func makeSubPath(s link.SubPath) error {
	volume, err := os.OpenRoot(s.Volume)
	if err != nil {
		return err
	}
	defer func() { _ = volume.Close() }()
	if _, err := volume.Stat(s.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	top, err := volume.Stat(".")
	if err != nil {
		return err
	}
	return volume.MkdirAll(s.Path, top.Mode().Perm())
}
