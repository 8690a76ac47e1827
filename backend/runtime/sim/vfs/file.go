package vfs

import (
	"io"
	"io/fs"
	"slices"
	"syscall"
	"time"
)

// Flag says how to open a file.
type Flag int

// A file that is opened for writing is created if it is missing.
const (
	Reading Flag = 1 << iota
	Writing
	Truncating
	Appending

	// Replacing is what the shell's > asks for.
	Replacing = Writing | Truncating
)

// File is an open file. It outlives its name, and counts against its disk until it
// is closed.
type File struct {
	place
	flag   Flag
	offset int64
	closed bool
}

// Open gives a new file the permissions perm, less the umask.
func (v View) Open(name string, flag Flag, perm fs.FileMode) (*File, error) {
	defer v.table.pool.lock()()
	e, err := v.walk(name, true)
	switch {
	case err != nil:
	case e.node == nil && flag&Writing == 0:
		err = syscall.ENOENT
	case e.node == nil && name[len(name)-1] == '/', e.node != nil && e.mode.IsDir():
		err = syscall.EISDIR
	case e.node == nil:
		e.node, err = v.create(e, perm&^v.Umask, nil)
	default:
		err = v.check(e.place, Access(flag&Reading)*Read|Access(flag&Writing))
	}
	if err != nil {
		return nil, err
	}
	if flag&Truncating != 0 && e.mode.IsRegular() {
		_ = e.disk.change(-int64(len(e.data)))
		e.data, e.modified = nil, time.Now()
	}
	e.opens++
	return &File{place: e.place, flag: flag}, nil
}

// Device returns the name given to [View.Mknod], or "" for an ordinary file. To read
// and write a device is the caller's job.
func (f *File) Device() string {
	defer f.disk.pool.lock()()
	if f.mode&fs.ModeDevice == 0 {
		return ""
	}
	return string(f.data)
}

// Read returns io.EOF at the present end, and more later if the file grows.
func (f *File) Read(p []byte) (int, error) {
	defer f.disk.pool.lock()()
	if f.closed || f.flag&Reading == 0 {
		return 0, syscall.EBADF
	} else if f.offset >= int64(len(f.data)) {
		return 0, io.EOF
	}
	n := copy(p, f.data[f.offset:])
	f.offset += int64(n)
	return n, nil
}

// Write writes all of p or nothing.
func (f *File) Write(p []byte) (int, error) {
	defer f.disk.pool.lock()()
	if f.closed || f.flag&Writing == 0 || f.mode&fs.ModeDevice != 0 {
		return 0, syscall.EBADF
	}
	if f.flag&Appending != 0 {
		f.offset = int64(len(f.data))
	}
	growth := max(0, f.offset+int64(len(p))-int64(len(f.data)))
	if err := f.disk.change(growth); err != nil {
		return 0, err
	}
	f.data, f.modified = append(f.data, make([]byte, growth)...), time.Now()
	f.offset += int64(copy(f.data[f.offset:], p))
	return len(p), nil
}

// Seek implements [io.Seeker].
func (f *File) Seek(offset int64, whence int) (int64, error) {
	defer f.disk.pool.lock()()
	offset += [...]int64{io.SeekStart: 0, io.SeekCurrent: f.offset, io.SeekEnd: int64(len(f.data))}[whence]
	if offset < 0 {
		return 0, syscall.EINVAL
	}
	f.offset = offset
	return offset, nil
}

// Rewind goes back to the start if the file has shrunk to before the offset.
func (f *File) Rewind() {
	defer f.disk.pool.lock()()
	if f.offset > int64(len(f.data)) {
		f.offset = 0
	}
}

// Replaced reports whether name now leads to another file than f.
func (v View) Replaced(name string, f *File) bool {
	defer v.table.pool.lock()()
	e, err := v.existing(name, true)
	return err == nil && e.mode.IsRegular() && e.node != f.node
}

// Close may be called more than once.
func (f *File) Close() error {
	defer f.disk.pool.lock()()
	if !f.closed {
		f.closed = true
		f.opens--
		f.disk.collect(f.node)
	}
	return nil
}

// ReadFile returns at most the first limit bytes of a file. A device is empty.
func (v View) ReadFile(name string, limit int) ([]byte, error) {
	f, err := v.Open(name, Reading, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	defer v.table.pool.lock()()
	if !f.mode.IsRegular() {
		return nil, nil
	}
	return slices.Clone(f.data[:min(limit, len(f.data))]), nil
}

// WriteFile replaces the content of a file, or creates it.
func (v View) WriteFile(name string, data []byte, perm fs.FileMode) error {
	f, err := v.Open(name, Replacing, perm)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	_, err = f.Write(data)
	return err
}
