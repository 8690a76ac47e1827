//go:build !linux

package resident

import (
	"errors"
	"net"
)

func harden() error { return errors.New("a sandbox's container needs Linux") }

func isFromOutside(*net.UnixConn) bool { return false }
