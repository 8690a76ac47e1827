package launcher

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"

	"controlplane.example/playground/backend/launcher/inside"
)

// The values of [Limits] that are left zero.
const (
	DefaultMemory    = 1536 << 20
	DefaultCPUs      = 2
	DefaultProcesses = 1024
	DefaultDisk      = 1 << 30
)

// The limits that are the same for every sandbox.
const (
	LeastMemory = 512 << 20
	OpenFiles   = 8192
	// TempSize and RunSize are those of [inside.TempDir] and [inside.RunDir], which take from its memory.
	TempSize, RunSize = 128 << 20, 32 << 20
)

// Limits are one sandbox's. Memory and Disk are in bytes, and Processes counts threads too.
type Limits struct {
	Memory    int64
	CPUs      float64
	Processes int64
	Disk      int64
}

// Complete fills in the defaults, and refuses limits within which no cluster runs.
func (l *Limits) Complete() error {
	l.Memory, l.CPUs = cmp.Or(l.Memory, DefaultMemory), cmp.Or(l.CPUs, DefaultCPUs)
	l.Processes, l.Disk = cmp.Or(l.Processes, DefaultProcesses), cmp.Or(l.Disk, DefaultDisk)
	switch {
	case l.Memory < LeastMemory:
		return fmt.Errorf("a sandbox needs at least %s of memory", Mebibytes(LeastMemory))
	case !(l.CPUs >= 0.25 && l.CPUs <= 1024):
		return errors.New("a sandbox needs from 0.25 to 1024 CPUs")
	case l.Processes < 256:
		return errors.New("a sandbox needs at least 256 processes, since threads count")
	case l.Disk < 128<<20:
		return errors.New("a sandbox needs at least 128 MiB of disk")
	}
	return nil
}

// Ended tells the learner why a supervisor's container ended, unless that was cleanly.
func (l *Limits) Ended(code int, outOfMemory bool, stderr []byte) error {
	switch {
	case code == 0:
		return nil
	case outOfMemory:
		return fmt.Errorf("the sandbox ran out of its %s of memory", Mebibytes(l.Memory))
	}
	return inside.Failure(stderr, fmt.Sprintf("the supervisor ended with code %d", code))
}

// Mebibytes words a size.
func Mebibytes(bytes int64) string { return fmt.Sprintf("%d MiB", bytes>>20) }

// User returns a sandbox's user and group ID. It differs between sandboxes, but for chance,
// because the kernel counts some things by user across containers. Its 128 inotify instances
// would last only a few API servers.
func User(id string) int64 {
	// These lie within what a user namespace maps, and above most real users'.
	const first, count = 30000, 30000
	sum := sha256.Sum256([]byte(id))
	return first + int64(binary.BigEndian.Uint32(sum[:])%count)
}
