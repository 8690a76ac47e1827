//go:build !linux

package pace

func withLaxTimers(start func()) { start() }
