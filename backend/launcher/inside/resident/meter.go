package resident

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"controlplane.example/playground/backend/launcher/inside"
)

const (
	// The free space is cheap to ask for. The files are counted when it has moved by a
	// part of the limit, and now and then besides.
	glanceEvery, countEvery = 200 * time.Millisecond, 15 * time.Second
	countPerLimit           = 32
	// leastSize is what any entry counts as, so that the limit also bounds their number.
	leastSize = 4096
	// mostOpen is far more files than a cluster keeps open.
	mostOpen = 100_000
)

// Meter does as [inside.Meter] says.
func Meter(ctx context.Context, limit int64, out io.Writer) error {
	var last inside.Reading
	var counted time.Time
	for {
		var disk syscall.Statfs_t
		if err := syscall.Statfs(inside.Volume, &disk); err != nil {
			return err
		}
		free := int64(disk.Bavail) * int64(disk.Bsize) //nolint:unconvert // its type depends on the system
		if time.Since(counted) > countEvery || max(free-last.Free, last.Free-free) > limit/countPerLimit {
			last = inside.Reading{Used: measure(inside.Volume, limit) + nameless(limit), Free: free}
			counted = time.Now()
			if err := json.NewEncoder(out).Encode(last); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(glanceEvery):
		}
	}
}

func size(info fs.FileInfo) int64 { return max(512*info.Sys().(*syscall.Stat_t).Blocks, leastSize) }

// measure returns the space that a tree takes, or just over limit if it is more. So does
// a tree too deep for its paths to be named, in which anything could hide.
func measure(root string, limit int64) (used int64) {
	_ = filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err == nil {
			used += size(info)
		}
		if used > limit || errors.Is(err, syscall.ENAMETOOLONG) {
			used = limit + 1
			return fs.SkipAll
		}
		return nil
	})
	return used
}

// nameless returns the space of the volume's files that were deleted while a process has
// them open, or just over limit if too many files are open to look at each.
func nameless(limit int64) (used int64) {
	var volume syscall.Stat_t
	if syscall.Stat(inside.Volume, &volume) != nil {
		return 0
	}
	seen, looked := map[uint64]bool{}, 0
	tables, _ := filepath.Glob("/proc/[0-9]*/fd")
	for _, table := range tables {
		open, _ := os.ReadDir(table)
		if looked += len(open); looked > mostOpen {
			return limit + 1
		}
		for _, entry := range open {
			info, err := os.Stat(filepath.Join(table, entry.Name()))
			if err != nil {
				continue
			}
			if file := info.Sys().(*syscall.Stat_t); file.Dev == volume.Dev && file.Nlink == 0 && !seen[file.Ino] {
				seen[file.Ino] = true
				used += size(info)
			}
		}
	}
	return used
}
