package resident

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/launcher/inside"
	"controlplane.example/playground/backend/sandbox"
	"controlplane.example/playground/backend/wire"
)

const (
	homeDir        = sandboxDir + "/home"
	checkpointsDir = sandboxDir + "/checkpoints"
	clusterDir     = sandboxDir + "/cluster"
	planFile       = clusterDir + ".plan.json"
)

// unlock gives the owner back the rights to a tree. GNU's tools take one of any depth.
// What they cannot do shows when the files are used.
func unlock(dir string) { _ = exec.Command("chmod", "-R", "u+rwX", dir).Run() }

func remove(paths ...string) error {
	for _, path := range paths {
		if _, err := os.Lstat(path); err != nil {
			continue
		}
		if said, err := exec.Command("rm", "-rf", "--", path).CombinedOutput(); err != nil {
			return inside.Failure(said, err.Error())
		}
	}
	return nil
}

func entries(dir string) (paths []string) {
	if isDir(dir) {
		found, _ := os.ReadDir(dir)
		for _, entry := range found {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

func isDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// isSmallFile is false of what could block or exhaust its reader.
func isSmallFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() <= 1<<20
}

// mend leaves of the volume only the sandbox's lasting entries, each of its proper kind.
func mend() error {
	unlock(inside.Volume)
	wanted := map[string]func(string) bool{
		sandboxDir: isDir, homeDir: isDir, checkpointsDir: isDir, clusterDir: isDir, planFile: isSmallFile,
		homeDir + "/.kube": isDir, homeDir + "/.kube/config": isSmallFile,
	}
	// A folder comes before its entries, so no link is followed.
	for _, path := range slices.Concat(entries(inside.Volume), entries(sandboxDir), []string{homeDir + "/.kube", homeDir + "/.kube/config"}) {
		// Some file systems come with a lost+found, which is root's.
		if is := wanted[path]; (is == nil || !is(path)) && path != inside.Volume+"/lost+found" {
			if err := remove(path); err != nil {
				return err
			}
		}
	}
	return mendCheckpoints()
}

// mendCheckpoints removes the records that could not be read. Such a checkpoint keeps its name.
func mendCheckpoints() error {
	for _, dir := range entries(checkpointsDir) {
		if record := filepath.Join(dir, "checkpoint.json"); isDir(dir) && !isSmallFile(record) {
			if err := remove(record); err != nil {
				return err
			}
		}
	}
	return nil
}

// Wipe does as [inside.Wipe] says.
func Wipe(next *wire.Topology, limit int64) error {
	if err := errors.Join(mend(), remove(clusterDir), trim(limit)); err != nil {
		return err
	}
	if _, err := controlplane.Planned(clusterDir); next == nil && err != nil {
		next = &wire.Topology{EtcdMembers: wire.UsualEtcdMembers}
	}
	return sandbox.Wipe(sandboxDir, next)
}

// trim leaves a new cluster room, a quarter of the limit, by removing the largest
// checkpoints and entries of the home.
func trim(limit int64) error {
	room := limit - limit/4
	if limit == 0 || measure(inside.Volume, room) <= room {
		return nil
	}
	sizes, total := map[string]int64{}, int64(0)
	for _, path := range slices.Concat(entries(homeDir), entries(checkpointsDir)) {
		sizes[path] = measure(path, limit)
		total += sizes[path]
	}
	largestFirst := slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Compare(sizes[b], sizes[a]) })
	const patience = 200
	for _, path := range largestFirst[:min(len(largestFirst), patience)] {
		if total <= room {
			break
		}
		if err := remove(path); err != nil {
			return err
		}
		total -= sizes[path]
	}
	// It is the number of entries, then, or a folder that once had that many.
	for _, dir := range []string{homeDir, checkpointsDir} {
		if measure(inside.Volume, room) > room {
			if err := remove(dir); err != nil {
				return err
			}
		}
	}
	return nil
}

// Restore does as [inside.Restore] says.
func Restore(name string, limit int64) error {
	if err := mend(); err != nil {
		return err
	}
	if err := sandbox.Restore(sandboxDir, name); err != nil {
		return err
	}
	if limit > 0 && measure(inside.Volume, limit) > limit {
		return errors.New("the sandbox's files are still over their limit; reset the cluster")
	}
	return nil
}

// Checkpoints does as [inside.Checkpoints] says.
func Checkpoints() ([]wire.Checkpoint, error) {
	if isDir(sandboxDir) {
		_ = os.Chmod(sandboxDir, 0o700)
	}
	if !isDir(checkpointsDir) {
		return []wire.Checkpoint{}, nil
	}
	unlock(checkpointsDir)
	if err := mendCheckpoints(); err != nil {
		return nil, fmt.Errorf("a checkpoint is damaged: %w", err)
	}
	return sandbox.Checkpoints(sandboxDir).List()
}
