package disk

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// filterFlags ask for a listener, and for the filter on every thread.
const filterFlags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_TSYNC | unix.SECCOMP_FILTER_FLAG_TSYNC_ESRCH

// notification and response are the kernel's seccomp_notif and seccomp_notif_resp.
type notification struct {
	id uint64
	_  [72]byte
}

type response struct {
	id    uint64
	_     int64
	_     int32
	flags uint32
}

func addFilter(program *unix.SockFprog) (listener uintptr, _ unix.Errno) {
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, filterFlags, uintptr(unsafe.Pointer(program))) //nolint:gosec // the call has no wrapper
	return listener, errno
}

// Supported says why this machine cannot slow a disk, if it cannot. It changes nothing.
func Supported() error {
	// The kernel checks the flags before it finds that there is no program.
	if _, errno := addFilter(nil); errno != unix.EFAULT {
		return fmt.Errorf("slowing the real fsync needs seccomp user notification, of Linux 5.7 or later: %w", errno)
	}
	return nil
}

// Slow makes each later sync of this process first wait for what delay then returns.
// Call it once.
func Slow(delay func() time.Duration) error {
	// Go makes only native system calls, so the number alone names one.
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_FDATASYNC, Jt: 2},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_FSYNC, Jt: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF},
	}
	// The promise to gain no privilege belongs to a thread, until the filter spreads it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("prctl: %w", err)
	}
	listener, errno := addFilter(&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}) //nolint:gosec // five
	if errno != 0 {
		return fmt.Errorf("seccomp: %w", errno)
	}
	go func() {
		for {
			var call notification
			// Either ioctl fails only when a signal has interrupted it or the call, which is then made again.
			if _, _, errno := unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&call))); errno != 0 { //nolint:gosec // the call has no wrapper
				continue
			}
			time.AfterFunc(delay(), func() {
				answer := response{id: call.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
				for errno := unix.EINTR; errno == unix.EINTR; {
					_, _, errno = unix.Syscall(unix.SYS_IOCTL, listener, unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&answer))) //nolint:gosec // the call has no wrapper
				}
			})
		}
	}()
	return nil
}

// Slowed reports whether a process has called [Slow].
func Slowed(pid int) bool {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, file := range files {
		if target, _ := os.Readlink(file); target == "anon_inode:seccomp notify" {
			return true
		}
	}
	return false
}
