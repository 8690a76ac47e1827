package vfs

import (
	"archive/tar"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
)

// Walk visits name and all below it, parents first, without following links. Where
// a file or a directory cannot be read, visit gets the error. It ends the walk by
// returning an error, or passes over a directory's content with [fs.SkipDir].
func (v View) Walk(name string, visit func(name string, info Info, err error) error) error {
	info, err := v.Lstat(name)
	if err := visit(name, info, err); errors.Is(err, fs.SkipDir) {
		return nil
	} else if err != nil || !info.Mode.IsDir() {
		return err
	}
	entries, err := v.ReadDir(name)
	if err != nil {
		return visit(name, info, err)
	}
	for _, entry := range entries {
		if err := v.Walk(strings.TrimSuffix(name, "/")+"/"+entry.Name, visit); err != nil {
			return err
		}
	}
	return nil
}

// Pack adds one file, link or directory to an archive, without a leading slash. It
// leaves a device out. Nothing is written if the file cannot be opened.
func (v View) Pack(archive *tar.Writer, name string, info Info) error {
	header := &tar.Header{
		Name: cmp.Or(strings.TrimLeft(name, "/"), "."), Linkname: info.Target,
		Mode: int64(Bits(info.Mode)), Uid: info.UID, Gid: info.GID, ModTime: info.Modified.Truncate(1e9),
	}
	switch info.Mode.Type() {
	case fs.ModeDevice:
		return nil
	case fs.ModeDir:
		header.Typeflag, header.Name = tar.TypeDir, strings.TrimSuffix(header.Name, "/")+"/"
		return archive.WriteHeader(header)
	case fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		return archive.WriteHeader(header)
	}
	f, err := v.Open(name, Reading, 0)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	header.Size, _ = f.Seek(0, io.SeekEnd)
	_, _ = f.Seek(0, io.SeekStart)
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	// A file that shrinks meanwhile is padded, as tar does.
	_, err = io.CopyN(archive, io.MultiReader(f, Zeros{}), header.Size)
	return err
}

// Zeros reads as /dev/zero does.
type Zeros struct{}

func (Zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// Unpack creates one entry of an archive below the working directory. It keeps the
// owner if the user may.
func (v View) Unpack(header *tar.Header, content io.Reader) error {
	name, perm := "."+path.Clean("/"+header.Name), Perm(uint32(header.Mode))
	if err := v.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	var err error
	switch header.Typeflag {
	case tar.TypeDir:
		err = v.MkdirAll(name, 0o755)
	case tar.TypeSymlink:
		_ = v.Remove(name)
		return v.Symlink(header.Linkname, name)
	case tar.TypeLink:
		_ = v.Remove(name)
		return v.Link("."+path.Clean("/"+header.Linkname), name)
	case tar.TypeReg:
		_ = v.Remove(name)
		var f *File
		if f, err = v.Open(name, Replacing, perm); err == nil {
			_, err = io.Copy(f, content)
			_ = f.Close()
		}
	default:
		return nil
	}
	if err == nil {
		_ = v.Chown(name, header.Uid, header.Gid)
		_ = v.Chmod(name, perm)
		_ = v.Touch(name, header.ModTime)
	}
	return err
}
