package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"gopkg.in/natefinch/lumberjack.v2"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"

	"controlplane.example/playground/backend/checkpoint"
	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/wire"
)

// lockWait is how long the processes of an earlier run get to end.
const lockWait = 2 * time.Minute

func clusterDir(dir string) string    { return filepath.Join(dir, "cluster") }
func homeDir(dir string) string       { return filepath.Join(dir, "home") }
func supervisorLog(dir string) string { return filepath.Join(dir, "supervisor.log") }

// lock returns a file that is locked for as long as any process has it open. It also
// finishes a restore that was cut short.
func lock(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	err = wait.PollUntilContextTimeout(context.Background(), 10*time.Millisecond, lockWait, true, func(context.Context) (bool, error) {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return false, nil
		}
		return true, err
	})
	if wait.Interrupted(err) {
		err = fmt.Errorf("a process of an earlier run still holds %s", file.Name())
	}
	if err == nil {
		err = checkpoint.Settle(clusterDir(dir), volumes)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// Wipe removes the cluster of a sandbox that is not running. The learner's home
// folder and checkpoints stay. The next cluster has the given topology, or else the last one chosen.
func Wipe(dir string, next *wire.Topology) error {
	held, err := lock(dir)
	if err != nil {
		return err
	}
	defer held.Close()
	if next != nil {
		if err := next.Check(); err != nil {
			return err
		}
	}
	if err := sweep(dir); err != nil {
		return err
	}
	// Before the plan is written, for which a full disk has no room.
	if err := checkpoint.Discard(clusterDir(dir)); err != nil || next == nil {
		return err
	}
	return controlplane.Plan(clusterDir(dir), *next)
}

// Expect makes sure that the sandbox will start with a topology. It refuses to
// change that of a cluster which exists.
func Expect(dir string, wanted wire.Topology) error {
	found, err := controlplane.TopologyOf(clusterDir(dir))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return controlplane.Plan(clusterDir(dir), wanted)
	case err == nil && found != wanted:
		return fmt.Errorf("the cluster there has %s, not %s", found, wanted)
	}
	return err
}

// logTo sends this process's log, which is mostly the node agents', to a file of
// bounded size.
func logTo(file string) io.Closer {
	log := &lumberjack.Logger{Filename: file, MaxSize: 2, MaxBackups: 1}
	klog.SetLogger(textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(log))))
	return log
}

func (s *sandbox) binDir() string { return filepath.Join(s.RunDir, "bin") }

// linkPrograms makes the binary reachable by each of its names. The links are
// made at every start, since go run deletes the binary of the last one.
func (s *sandbox) linkPrograms() error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	if err := os.Mkdir(s.binDir(), 0o700); err != nil {
		return err
	}
	for _, name := range append([]string{"playground"}, s.Programs...) {
		if err := os.Symlink(binary, filepath.Join(s.binDir(), name)); err != nil {
			return err
		}
	}
	return nil
}
