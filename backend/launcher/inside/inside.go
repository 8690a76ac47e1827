// Package inside is the contract between a launcher and the image of docker/Dockerfile:
// what to mount, which commands to run, and how to read their answers. Package resident
// is the other side of it.
//
// A sandbox is a container that runs [Supervise] as any user but root. The launcher
// executes [Relay] in it, and after [AwaitGreeting] has the server's stream. The other
// commands run in a container of their own, with the same mounts and user.
//
// The learner owns all of this, so no answer is trusted, and each is bounded.
package inside

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"controlplane.example/playground/backend/checkpoint"
	"controlplane.example/playground/backend/wire"
)

// All else may be read-only.
const (
	// Volume holds what outlives the container. The user may write to it, but does not own it.
	Volume = "/data"
	// RunDir and TempDir are writable, and empty at each start.
	RunDir, TempDir = "/run/playground", "/tmp"
)

// RootsDir is a folder of the image that only root may enter.
const RootsDir = "/var/lib/playground"

// The sockets have abstract names, which the learner can neither remove nor replace.
const (
	ServerSocket = "@playground-server"
	BrokerSocket = "@playground-broker"
)

// Greeting is the byte with which a supervisor that runs begins each stream.
const Greeting = '\n'

// MaxOutput is the most that a launcher needs to read of a command's output or errors.
const MaxOutput = 64 << 10

func command(args ...string) []string { return append([]string{"playground", "inside"}, args...) }

// Supervise is the first process of a sandbox. It stops at SIGTERM. With a broker it
// listens on [BrokerSocket], and without one pods are simulated.
func Supervise(broker bool) []string {
	return append([]string{"tini", "--"}, command("supervise", "--broker="+strconv.FormatBool(broker))...)
}

// Relay joins its standard input and output to a socket, for which it waits a minute or
// more. It may run as any user, and best as one that the learner cannot signal. It is no Go
// program, which would die for want of a thread among too many processes.
func Relay(socket string) []string {
	return []string{"socat", "-b65536", "STDIO", "ABSTRACT-CONNECT:" + strings.TrimPrefix(socket, "@") + ",retry=3000,interval=0.02"}
}

// AwaitGreeting returns once the supervisor has taken a relay's connection. If ctx ends
// first, it closes the relay.
func AwaitGreeting(ctx context.Context, relay io.ReadCloser) error {
	defer context.AfterFunc(ctx, func() { relay.Close() })()
	first := make([]byte, 1)
	if _, err := io.ReadFull(relay, first); err != nil || first[0] != Greeting {
		return errors.New("the supervisor does not answer")
	}
	return nil
}

// Wipe removes the cluster of a stopped sandbox, and mends whatever would keep the next from
// starting. If the rest is still over limit bytes, the largest files go too. Zero is no limit.
func Wipe(next *wire.Topology, limit int64) []string {
	topology, _ := json.Marshal(next)
	return command("wipe", limitFlag(limit), string(topology))
}

// Restore gives a stopped sandbox the cluster of a checkpoint. It fails if the volume
// then holds more than limit bytes. Zero is no limit.
func Restore(name string, limit int64) []string {
	return command("restore", limitFlag(limit), "--", name)
}

// Checkpoints prints what [ReadCheckpoints] takes. It may also run beside the supervisor.
func Checkpoints() []string { return command("checkpoints") }

// ReadCheckpoints decodes the output of [Checkpoints].
func ReadCheckpoints(output []byte) (all []wire.Checkpoint, _ error) {
	if err := json.Unmarshal(output, &all); err != nil {
		return nil, fmt.Errorf("the sandbox's list is damaged: %w", err)
	}
	return all[:min(len(all), checkpoint.Limit)], nil
}

// Sealed is for a Kubernetes Pod, and needs no mount. It succeeds once the cluster's API
// Service, which any pod reaches unless a policy is enforced, has taken no connection for as
// long as silence. It fails if that still takes them after some seconds.
func Sealed(silence time.Duration) []string { return command("sealed", silence.String()) }

// Meter prints a [Reading] a line, at once and then whenever it is worth it, until its
// standard input ends. It counts no further than just over limit. To see all, it runs as
// root with DAC_OVERRIDE and SYS_PTRACE, among the sandbox's processes.
func Meter(limit int64) []string { return command("meter", limitFlag(limit)) }

// Reading is in bytes.
type Reading struct {
	// Used is what the sandbox holds on the volume's file system, and Free what is left there.
	Used int64 `json:"used"`
	Free int64 `json:"free"`
}

func limitFlag(limit int64) string { return "--limit=" + strconv.FormatInt(limit, 10) }

// Failure makes one line for the learner of what a command that failed wrote to its
// standard error. If that is nothing, it says otherwise.
func Failure(stderr []byte, otherwise string) error {
	said := "\n" + string(stderr)
	if _, own, ok := strings.Cut(said, "\nplayground: "); ok {
		said = own
	}
	first, _, _ := strings.Cut(strings.TrimSpace(said), "\n")
	return fmt.Errorf("%.500s", cmp.Or(strings.ToValidUTF8(first, "?"), otherwise))
}

// ChoreFailure is the [Failure] of a command on the volume that ended with a code.
func ChoreFailure(stderr []byte, code int) error {
	return Failure(stderr, fmt.Sprintf("the work on the sandbox's files ended with code %d", code))
}

// Output keeps the first [MaxOutput] bytes written to it, and then fails.
type Output []byte

func (o *Output) Write(p []byte) (int, error) {
	n := min(len(p), MaxOutput-len(*o))
	if *o = append(*o, p[:n]...); n < len(p) {
		return n, io.ErrShortWrite
	}
	return n, nil
}
