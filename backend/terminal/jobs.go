package terminal

import (
	"bytes"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// killJobs kills a shell and all that it started. Jobs have process groups of their
// own, so they are found by their session, or, if they left that with setsid, by the
// variable mark that they inherited. A session of 0 goes by the mark alone.
func killJobs(session int, mark string) {
	// A second pass catches what was forked during the first.
	for range 2 {
		for _, pid := range processes() {
			sid, err := unix.Getsid(pid)
			if err == nil && pid != os.Getpid() && (session != 0 && sid == session || carries(pid, mark)) {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	}
}

func carries(pid int, mark string) bool {
	return slices.ContainsFunc(bytes.Split(environment(pid), []byte{0}), func(variable []byte) bool {
		return bytes.HasPrefix(variable, []byte(mark))
	})
}
