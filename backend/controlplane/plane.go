package controlplane

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"controlplane.example/playground/backend/wire"
)

// portsFile lists every block that the manifests may mention, the latest first.
// It holds more than one only while they are being moved.
const portsFile = "ports.json"

// Plane is a control plane's files and its reserved ports.
type Plane struct {
	Dir   string
	Ports Ports
	// New is true when Open has just created it.
	New bool
	// Listener holds the first port of the block. The caller closes it.
	Listener net.Listener

	layout atomic.Pointer[layout]
}

// Open returns the control plane in dir, and creates it, as last planned, if dir
// does not exist. One whose ports are now taken is moved to others. It tries the
// preferred ports before any that it has not had.
func Open(dir string, preferred ...Ports) (*Plane, error) {
	_, err := os.Stat(dir)
	p := &Plane{Dir: dir, New: errors.Is(err, fs.ErrNotExist)}
	saved, err := p.load()
	if err != nil {
		return nil, err
	}
	if p.Ports, p.Listener, err = reserve(slices.Concat(saved, preferred)); err != nil {
		return nil, err
	}
	switch {
	case p.New:
		err = p.create()
	case len(saved) != 1 || saved[0] != p.Ports:
		err = p.move(saved)
	}
	if err != nil {
		p.Listener.Close()
		return nil, err
	}
	return p, nil
}

// load sets the layout, and returns the ports that the files mention.
func (p *Plane) load() (saved []Ports, _ error) {
	if p.New {
		t, err := Planned(p.Dir)
		if err == nil {
			p.layout.Store(newLayout(t))
		}
		return nil, err
	}
	l, err := readLayout(p.Dir)
	if err != nil {
		return nil, err
	}
	p.layout.Store(l)
	err = decodeFile(p.path(portsFile), &saved)
	return saved, err
}

// ManifestDir is the folder of a control-plane node's static pods.
func (p *Plane) ManifestDir(node Node) string { return filepath.Join(p.Dir, node.Name, "manifests") }

// create fills a folder beside Dir and renames it, so that a kill leaves either
// a whole control plane or none.
func (p *Plane) create() error {
	files, err := newPKI(p.layout.Load(), time.Now())
	if err != nil {
		return err
	}
	for _, c := range p.Components() {
		if files[c.manifestFile()], err = c.manifest(p.Ports, cluster{p.Members(), "new"}); err != nil {
			return err
		}
		if c.Program != Etcd && c.Program != wire.ComponentAPIServer {
			if files[c.kubeconfigFile()], err = p.componentKubeconfig(c); err != nil {
				return err
			}
		}
	}
	files[portsFile], files[workersFile] = encode([]Ports{p.Ports}), encode(firstWorkers())
	files[layoutFile] = encode(p.layout.Load())
	staging := p.Dir + ".new"
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	var writes errgroup.Group
	for name, content := range files {
		writes.Go(func() error { return save(filepath.Join(staging, name), content) })
	}
	if err := writes.Wait(); err != nil {
		return err
	}
	return os.Rename(staging, p.Dir)
}

func (p *Plane) move(old []Ports) error {
	record := filepath.Join(p.Dir, portsFile)
	if err := save(record, encode(append([]Ports{p.Ports}, old...))); err != nil {
		return err
	}
	// Any YAML, since a manifest may be parked outside its folder for a while.
	for _, pattern := range []string{"*.conf", "*.y*ml", "cp-*/*.y*ml", "cp-*/manifests/*.*"} {
		names, _ := fs.Glob(os.DirFS(p.Dir), pattern)
		for _, name := range names {
			file := filepath.Join(p.Dir, name)
			// What cannot be read is the node agent's to report.
			before, _ := os.ReadFile(file)
			if after := p.Ports.rehome(before, old); !bytes.Equal(before, after) {
				if err := save(file, after); err != nil {
					return err
				}
			}
		}
	}
	return save(record, encode([]Ports{p.Ports}))
}

func encode(list any) []byte {
	text, _ := json.Marshal(list)
	return text
}

func save(file string, content []byte) error {
	dir := filepath.Dir(file)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(file, content, 0o600, renameio.WithTempDir(dir))
}
