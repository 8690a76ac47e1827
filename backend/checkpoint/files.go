package checkpoint

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Copy copies the directories, files and links under from, but for the paths that
// skip names. One that vanishes meanwhile is left out. Only the owner can read the copy.
func Copy(from, to string, skip func(path string) bool) error {
	return fs.WalkDir(os.DirFS(from), ".", func(path string, entry fs.DirEntry, err error) error {
		source, target := filepath.Join(from, path), filepath.Join(to, path)
		switch {
		case err != nil:
		case skip(path) && entry.IsDir():
			return fs.SkipDir
		case skip(path):
		case entry.IsDir():
			err = os.Mkdir(target, 0o700)
		case entry.Type().IsRegular():
			err = copyFile(source, target)
		case entry.Type() == fs.ModeSymlink:
			var link string
			if link, err = os.Readlink(source); err == nil {
				err = os.Symlink(link, target)
			}
		}
		if path != "." && errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(copySparsely(target, source), target.Close())
}

// copySparsely leaves holes for zeros, which are most of what etcd allocates.
func copySparsely(target *os.File, source io.Reader) error {
	block, zeros := make([]byte, 64<<10), make([]byte, 64<<10)
	for size := int64(0); ; {
		n, err := source.Read(block)
		if errors.Is(err, io.EOF) {
			return target.Truncate(size)
		}
		if err == nil && !bytes.Equal(block[:n], zeros[:n]) {
			_, err = target.WriteAt(block[:n], size)
		}
		if err != nil {
			return err
		}
		size += int64(n)
	}
}

// flush puts a tree on disk, and returns the space that its files take.
func flush(dir string) (size int64, _ error) {
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && !info.IsDir() {
			size += 512 * info.Sys().(*syscall.Stat_t).Blocks
		}
		return file.Sync()
	})
	return size, err
}

// Discard removes a folder, if it exists, so that a kill leaves no half of it
// under its name.
func Discard(folder string) error { return discard(folder, folder+".old") }

func discard(folder, doomed string) error {
	if err := os.RemoveAll(doomed); err != nil {
		return err
	}
	if err := os.Rename(folder, doomed); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(doomed)
}
