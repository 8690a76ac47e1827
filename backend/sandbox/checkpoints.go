package sandbox

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"k8s.io/apimachinery/pkg/util/wait"

	"controlplane.example/playground/backend/checkpoint"
	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/wire"
)

// haltWait is how long a member gets to stop for a checkpoint.
const haltWait = 10 * time.Second

// volumes is the entry of the cluster's folder that no checkpoint holds or changes.
// In Docker its files are in the engine, and in use.
var volumes = filepath.Base(archiveDir(""))

// Checkpoints is the store of the sandbox in dir.
func Checkpoints(dir string) checkpoint.Store {
	return checkpoint.Store(filepath.Join(dir, "checkpoints"))
}

// Restore gives a sandbox that is not running the cluster of a checkpoint.
func Restore(dir, name string) error {
	held, err := lock(dir)
	if err != nil {
		return err
	}
	defer held.Close()
	return Checkpoints(dir).Restore(name, clusterDir(dir), volumes)
}

// saveCheckpoint copies the members' own files, not a snapshot, so that it needs no
// quorum and keeps each member as it is, even a broken one.
func (r *repairs) saveCheckpoint(ctx context.Context, c wire.Checkpoint) (wire.Checkpoint, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	for _, member := range r.plane.Members() {
		if err := r.keepsDataInside(member); err != nil {
			return c, err
		}
	}
	return Checkpoints(r.Dir).Save(c.Name, r.plane.Topology(), func(dir string) error {
		return r.whileEtcdIsHalted(ctx, func() error { return checkpoint.Copy(r.plane.Dir, dir, isUnsaved) })
	})
}

// keepsDataInside follows links, since a checkpoint holds them and not what they lead to.
func (s *sandbox) keepsDataInside(member controlplane.Component) error {
	data := s.plane.DataDir(member)
	dirs := []string{data, filepath.Join(data, "member", "wal"), filepath.Join(data, "member", "snap")}
	if wal, _ := s.plane.Flag(member, "wal-dir"); filepath.IsAbs(wal) {
		dirs = append(dirs, wal)
	} else if wal != "" {
		dirs = append(dirs, filepath.Join(s.plane.Dir, wal))
	}
	for _, dir := range dirs {
		root := s.plane.Dir
		// One that does not exist yet is judged by its name.
		if real, err := filepath.EvalSymlinks(dir); err == nil {
			dir = real
			if root, err = filepath.EvalSymlinks(root); err != nil {
				return err
			}
		}
		if inside, err := filepath.Rel(root, dir); err != nil || !filepath.IsLocal(inside) {
			return fmt.Errorf("%s keeps its data in %s, and a checkpoint holds only what is under $CLUSTER", member.Name, dir)
		}
	}
	return nil
}

func isUnsaved(name string) bool {
	// etcd's spare WAL segment is 4 MB of nothing.
	return slices.ContainsFunc([]string{volumes, "cp-?/logs", "cp-?/*/member/wal/*.tmp"}, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

// whileEtcdIsHalted stops all members together, which leaves their files as a power
// cut would: with every acknowledged write. One that a fault has frozen stays so.
func (s *sandbox) whileEtcdIsHalted(ctx context.Context, do func() error) error {
	processes := func() (pids []int) {
		for _, member := range s.plane.Members() {
			pids = append(pids, s.pid(member))
		}
		return pids
	}
	before := processes()
	running := func(pid int) bool {
		if pid == 0 {
			return false
		}
		state, err := (&process.Process{Pid: int32(pid)}).Status()
		return err == nil && !slices.Contains(state, process.Stop) && !slices.Contains(state, process.Zombie)
	}
	for _, member := range s.plane.Members() {
		defer s.faults.Impose(wire.Fault{Name: faultFreeze, Target: member.Name})()
	}
	if err := wait.PollUntilContextTimeout(ctx, time.Millisecond, haltWait, true, func(context.Context) (bool, error) {
		return !slices.ContainsFunc(before, running), nil
	}); err != nil {
		return fmt.Errorf("an etcd member does not pause for the copy: %w", err)
	}
	if err := do(); err != nil {
		return err
	}
	if !slices.Equal(before, processes()) {
		return errors.New("an etcd member started or ended during the copy; try again")
	}
	return nil
}

func (r *repairs) deleteCheckpoint(_ context.Context, c wire.Checkpoint) (wire.Checkpoint, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	return c, Checkpoints(r.Dir).Delete(c.Name)
}
