//go:build !linux

package disk

import (
	"errors"
	"time"
)

// Supported says why this machine cannot slow a disk.
func Supported() error {
	return errors.New("slowing the real fsync needs Linux; run the playground on Linux, or in a Linux container")
}

// Slow fails.
func Slow(func() time.Duration) error { return Supported() }

// Slowed is true of no process.
func Slowed(int) bool { return false }
