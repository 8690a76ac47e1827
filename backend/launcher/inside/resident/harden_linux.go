package resident

import (
	"fmt"
	"net"
	"os"
	"runtime"
	"unsafe"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// The ioctls that do as fallocate does, which x/sys does not name.
const ioctlReserve, ioctlReserve64, ioctlZeroRange = 0x40305828, 0x4030582a, 0x40305839

// foreignCalls is where the numbers of x86's x32 system calls begin.
const foreignCalls = 0x40000000

var architectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// harden keeps the learner, who is the same user, out of the supervisor's memory. It also
// takes from all its descendants the calls that claim disk space without writing, which could
// fill a disk faster than any watchdog looks. etcd does without them.
func harden() error {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return fmt.Errorf("prctl: %w", err)
	}
	architecture, known := architectures[runtime.GOARCH]
	if !known {
		return nil
	}
	const number, arch, secondArgument = 0, 4, 24 // offsets in seccomp_data
	var filter []unix.SockFilter
	load := func(offset uint32) {
		filter = append(filter, unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset})
	}
	// when skips the next instruction unless the comparison has this outcome.
	when := func(comparison uint16, value uint32, outcome bool, verdict uint32) {
		jump := unix.SockFilter{Code: unix.BPF_JMP | comparison | unix.BPF_K, K: value, Jt: 1}
		if outcome {
			jump.Jt, jump.Jf = 0, 1
		}
		filter = append(filter, jump, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: verdict})
	}
	const refuse = unix.SECCOMP_RET_ERRNO | uint32(unix.EOPNOTSUPP)
	load(arch)
	when(unix.BPF_JEQ, architecture, false, refuse)
	load(number)
	when(unix.BPF_JGE, foreignCalls, true, refuse)
	when(unix.BPF_JEQ, unix.SYS_FALLOCATE, true, refuse)
	when(unix.BPF_JEQ, unix.SYS_IO_URING_SETUP, true, refuse)
	when(unix.BPF_JEQ, unix.SYS_IOCTL, false, unix.SECCOMP_RET_ALLOW)
	load(secondArgument)
	for _, request := range []uint32{ioctlReserve, ioctlReserve64, ioctlZeroRange} {
		when(unix.BPF_JEQ, request, true, refuse)
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})

	// The promise to gain no privilege belongs to a thread, until the filter spreads it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("prctl: %w", err)
	}
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, uintptr(unsafe.Pointer(program))); errno != 0 {
		return fmt.Errorf("seccomp: %w", errno)
	}
	return nil
}

// isFromOutside reports whether the engine started the peer. Only such a process, and the
// container's first, has no parent in the container.
func isFromOutside(conn *net.UnixConn) bool {
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	var peer *unix.Ucred
	if raw.Control(func(fd uintptr) { peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) }) != nil || err != nil {
		return false
	}
	if int(peer.Pid) == os.Getpid() {
		// A runtime that emulates the kernel may answer with the asker's own credentials.
		// No peer can be told apart there, and the supervisor itself never connects.
		return true
	}
	parent, err := (&process.Process{Pid: peer.Pid}).Ppid()
	return err == nil && parent == 0 && peer.Pid > 1
}
