// Package resident does what the commands of package inside ask for. It runs only in a
// sandbox's container, as the same user as the learner, who may have left its files in any state.
package resident

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/launcher/inside"
	"controlplane.example/playground/backend/pace"
	"controlplane.example/playground/backend/sandbox"
)

// The image's links lead to sandboxDir and usersDir.
const (
	sandboxDir  = inside.Volume + "/sandbox"
	usersDir    = inside.RunDir + "/users"
	socketsDir  = inside.RunDir + "/run"
	commandsDir = inside.RunDir + "/commands"
)

const userName = "learner"

// CheckPlace fails anywhere but in the image, where alone [inside.Volume] is a sandbox's to empty.
func CheckPlace() error {
	if target, _ := os.Readlink("/etc/kubernetes"); target != sandboxDir+"/cluster/cp-1" {
		return errors.New("this command runs only in a sandbox's container")
	}
	return nil
}

// Supervise runs the sandbox until ctx ends. Programs are the binary's other names.
func Supervise(ctx context.Context, broker bool, programs []string) error {
	listener, err := net.Listen("unix", inside.ServerSocket)
	if err != nil {
		return err
	}
	defer listener.Close()
	if err := errors.Join(harden(), pace.Crowd(), nameUser(), os.Mkdir(socketsDir, 0o700), os.Setenv(datadir.Variable, commandsDir)); err != nil {
		return err
	}
	config := sandbox.Config{
		Dir: sandboxDir, RunDir: socketsDir, Programs: programs, Listening: func() {},
		Enclosure: &sandbox.Enclosure{Server: relays{listener}, Commands: commandsDir},
	}
	if broker {
		config.Broker = inside.BrokerSocket
	}
	return sandbox.Run(ctx, config)
}

// nameUser gives a name to the user ID that the launcher chose.
func nameUser() error {
	passwd := fmt.Appendf(nil, "%s:x:%d:%d::%s/home:/bin/bash\n", userName, os.Getuid(), os.Getgid(), sandboxDir)
	return errors.Join(
		os.Mkdir(usersDir, 0o700),
		os.WriteFile(filepath.Join(usersDir, "passwd"), passwd, 0o600),
		os.WriteFile(filepath.Join(usersDir, "group"), fmt.Appendf(nil, "%s:x:%d:\n", userName, os.Getgid()), 0o600),
		os.Setenv("USER", userName), os.Setenv("LOGNAME", userName),
	)
}

// relays accepts the launcher's relays and none of the learner's processes, since the
// server's stream can set a lab up and tell its judge what to remember.
type relays struct{ net.Listener }

func (r relays) Accept() (net.Conn, error) {
	for {
		conn, err := r.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if isFromOutside(conn.(*net.UnixConn)) {
			if _, err := conn.Write([]byte{inside.Greeting}); err == nil {
				return conn, nil
			}
		}
		conn.Close()
	}
}
