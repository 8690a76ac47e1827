package sim

import (
	"archive/tar"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/sim/vfs"
)

// A store is archived saveDelay after it changes, and later if it is large, so that
// one that changes all the time writes at most saveRate bytes a second to the host.
const (
	saveDelay = 2 * time.Second
	saveRate  = 1 << 20
)

// stores keeps disks in archives. It is the only code here that touches the host.
type stores struct {
	dir  string
	pool *vfs.Pool

	mu   sync.Mutex
	open map[string]*store
}

type store struct {
	disk    *vfs.Disk
	archive string
	dirty   atomic.Bool
	size    atomic.Int64

	// mu is held while the archive is written.
	mu     sync.Mutex
	closed bool
}

func (s *stores) get(name string) (*vfs.Disk, error) {
	archive, err := runtime.ArchivePath(s.dir, name)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		return nil, errors.New("the runtime is closed")
	} else if s.open[name] == nil {
		st := &store{disk: s.pool.NewDisk(0o777), archive: archive}
		if err := st.load(); err != nil {
			st.disk.Free()
			return nil, fmt.Errorf("loading %s: %w", archive, err)
		}
		st.disk.OnChange(st.changed)
		s.open[name] = st
	}
	return s.open[name].disk, nil
}

func (s *stores) remove(name string) error {
	archive, err := runtime.ArchivePath(s.dir, name)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if st := s.open[name]; st != nil {
		st.mu.Lock()
		st.closed = true
		st.mu.Unlock()
		st.disk.Free()
		delete(s.open, name)
	}
	if err := os.Remove(archive); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (s *stores) close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, st := range s.open {
		err = errors.Join(err, st.save(true))
	}
	s.open = nil
	return err
}

func (s *store) load() error {
	file, err := os.Open(s.archive)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	for archive, view := tar.NewReader(bufio.NewReader(file)), s.disk.View(); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if err := view.Unpack(header, archive); err != nil {
			return fmt.Errorf("%s: %w", header.Name, err)
		}
	}
}

func (s *store) changed() {
	if !s.dirty.Swap(true) {
		// After a failure the store is still dirty, so the last save reports it.
		time.AfterFunc(saveDelay+time.Duration(s.size.Load()/saveRate)*time.Second, func() { _ = s.save(false) })
	}
}

func (s *store) save(last bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	if s.closed = last; !s.dirty.Swap(false) {
		return nil
	}
	err := runtime.WriteArchive(s.archive, s.pack)
	if err != nil {
		s.changed()
		return fmt.Errorf("saving %s: %w", s.archive, err)
	}
	return nil
}

func (s *store) pack(w io.Writer) error {
	archive, view := tar.NewWriter(w), s.disk.View()
	var size int64
	err := view.Walk(".", func(name string, info vfs.Info, err error) error {
		// Hard links are archived as copies, which must not fill the disk of the host.
		if size += info.Size; err == nil && size > 4*vfs.MaxDisk {
			return syscall.EFBIG
		} else if err == nil {
			err = view.Pack(archive, filepath.Clean(name), info)
		}
		// A file that is deleted meanwhile has made the store dirty again.
		if errors.Is(err, syscall.ENOENT) {
			return nil
		}
		return err
	})
	s.size.Store(size)
	return errors.Join(err, archive.Close())
}
