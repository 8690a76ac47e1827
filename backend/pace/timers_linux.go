package pace

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// slack is how late a timer may be. After each wake-up, Go's monitor thread polls every
// 20 µs until the process is idle again, which is a quarter of an idle cluster's work.
const slack = 10 * time.Millisecond

// withLaxTimers has a process that start forks inherit the slack. A process cannot set it
// for itself, since the monitor thread exists before any of its code runs.
func withLaxTimers(start func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0)
	start()
	// Zero restores the thread's default.
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, 0, 0, 0, 0)
}
