// Package datadir is the directory in which a playground keeps its state, and
// through which other commands find the server that runs on it.
package datadir

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// Variable names the data directory when no flag does.
const Variable = "PLAYGROUND_DATA"

// format is the content of the marker, which says that the names in the directory
// are ours and how to read them.
const format = "playground data, format 1\n"

// Dir is the absolute path of a data directory, which need not exist.
type Dir string

// Resolve returns the directory named by the flag, the variable or the default.
func Resolve(flag string) (Dir, error) {
	path := cmp.Or(flag, os.Getenv(Variable))
	if path == "" {
		base := os.Getenv("XDG_DATA_HOME")
		if !filepath.IsAbs(base) {
			home, err := os.UserHomeDir()
			if err != nil {
				return "", fmt.Errorf("%w; name a data directory with --data", err)
			}
			if base = filepath.Join(home, ".local", "share"); runtime.GOOS == "darwin" {
				base = filepath.Join(home, "Library", "Application Support")
			}
		}
		path = filepath.Join(base, "control-plane-playground")
	}
	path, err := filepath.Abs(path)
	return Dir(path), err
}

// Kubeconfig is the file for the user's own kubectl.
func (d Dir) Kubeconfig() string { return filepath.Join(string(d), "kubeconfig") }

// Sandbox is the sandbox's directory.
func (d Dir) Sandbox() string { return filepath.Join(string(d), "sandbox") }

// Database holds the learner's progress.
func (d Dir) Database() string { return filepath.Join(string(d), "playground.db") }

// SharedDatabase holds the seats of a server for many, in one mode.
func (d Dir) SharedDatabase(mode string) string {
	return filepath.Join(string(d), "playground-"+mode+".db")
}

// PodArchives is where the persistent volumes of a class's sleeping seats rest.
func (d Dir) PodArchives() string { return filepath.Join(string(d), "playground-volumes") }

// Showing holds the data of the recording on the demo's landing page, in one format.
func (d Dir) Showing(format int) string {
	return filepath.Join(string(d), fmt.Sprintf("playground-showing-%d.gz", format))
}

// Instance returns the name under which the directory's sandboxes are known to an engine.
// The directory must be claimed.
func (d Dir) Instance() (string, error) {
	file := filepath.Join(string(d), "playground.instance")
	name, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		name = []byte(strings.ToLower(rand.Text()[:10]))
		err = renameio.WriteFile(file, name, 0o600, renameio.WithTempDir(string(d)))
	}
	return strings.TrimSpace(string(name)), err
}

// Writable says why the directory could not be written or made, if so.
func (d Dir) Writable() error {
	for path := string(d); ; path = filepath.Dir(path) {
		if err := unix.Access(path, unix.W_OK); err == nil {
			return nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot write to the data directory %s: %w; choose another with --data", d, err)
		}
	}
}

func (d Dir) marker() string     { return filepath.Join(string(d), "playground.lock") }
func (d Dir) serverFile() string { return filepath.Join(string(d), "server.json") }

// Exists reports whether a playground has ever run on the directory.
func (d Dir) Exists() bool {
	_, err := os.Stat(d.marker())
	return err == nil
}

// Claim makes this process the only one that may change the directory, until it
// closes the result or dies. The process must not call Server meanwhile: closing
// any descriptor of the marker drops the lock.
func (d Dir) Claim() (io.Closer, error) {
	if !d.Exists() {
		for _, path := range []string{d.Kubeconfig(), d.Sandbox(), d.Database(), d.serverFile()} {
			if _, err := os.Lstat(path); err == nil {
				return nil, fmt.Errorf("%s already exists and no playground made it; choose another directory with --data", path)
			}
		}
	}
	err := os.MkdirAll(string(d), 0o700)
	if err == nil {
		err = unix.Access(string(d), unix.W_OK)
	}
	var marker *os.File
	if err == nil {
		marker, err = os.OpenFile(d.marker(), os.O_CREATE|os.O_RDWR, 0o600)
	}
	if err != nil {
		var path *fs.PathError
		if errors.As(err, &path) {
			err = path.Err
		}
		return nil, fmt.Errorf("cannot write to the data directory %s: %w; choose another with --data", d, err)
	}
	if err := d.hold(marker); err != nil {
		marker.Close()
		return nil, err
	}
	return marker, nil
}

func (d Dir) hold(marker *os.File) error {
	if err := syscall.FcntlFlock(marker.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}); err != nil {
		if pid := holder(marker); pid != 0 {
			return fmt.Errorf("another playground (process %d) is running on %s; stop it, or choose another directory with --data", pid, d)
		}
		return fmt.Errorf("cannot lock %s: %w", d.marker(), err)
	}
	found, err := io.ReadAll(marker)
	if err == nil && len(found) == 0 {
		_, err = marker.WriteString(format)
	} else if err == nil && string(found) != format {
		err = fmt.Errorf("%s holds %q, which this version cannot read; upgrade, or choose another directory with --data", d, strings.TrimSpace(string(found)))
	}
	if err != nil {
		return err
	}
	if err := os.Remove(d.serverFile()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// holder returns the process that has claimed the marker, or zero.
func holder(marker *os.File) int {
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	if syscall.FcntlFlock(marker.Fd(), syscall.F_GETLK, &lock) != nil || lock.Type == syscall.F_UNLCK {
		return 0
	}
	// One in another PID namespace shows as zero.
	return cmp.Or(int(lock.Pid), -1)
}

// Server is how to reach a running playground.
type Server struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

// Announce publishes the server of a directory that this process has claimed.
func (d Dir) Announce(server Server) error {
	text, err := json.Marshal(server)
	if err != nil {
		return err
	}
	return renameio.WriteFile(d.serverFile(), text, 0o600, renameio.WithTempDir(string(d)))
}

// ErrNotRunning is wrapped by Server's error when no process has the directory.
var ErrNotRunning = errors.New("no playground is running")

// Server returns the running server. What a dead one announced is never used,
// since its port may be someone else's by now.
func (d Dir) Server() (Server, error) {
	notRunning := fmt.Errorf("%w on %s; start one with \"playground\", or name its directory with --data", ErrNotRunning, d)
	marker, err := os.Open(d.marker())
	if errors.Is(err, fs.ErrNotExist) {
		return Server{}, notRunning
	} else if err != nil {
		return Server{}, err
	}
	defer marker.Close()
	if holder(marker) == 0 {
		return Server{}, notRunning
	}
	text, err := os.ReadFile(d.serverFile())
	if err != nil {
		return Server{}, fmt.Errorf("the playground on %s is not listening yet: %w", d, err)
	}
	var server Server
	err = json.Unmarshal(text, &server)
	return server, err
}
