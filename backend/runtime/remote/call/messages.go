package call

import (
	"errors"
	"io/fs"
	"net/netip"
	"syscall"

	"controlplane.example/playground/backend/runtime"
)

// Op says what a call is for. Unless noted, its one reply is an [Answered] frame.
type Op string

// The sandbox makes these calls. It can make no other.
const (
	Info        Op = "info"
	Relist      Op = "relist"
	Image       Op = "image"
	RemoveStore Op = "remove-store"
	Usage       Op = "usage"
	// Pull has [Progress] frames before its answer.
	Pull Op = "pull"
	// WriteVolume goes on with the files' bytes, in the order of Request.Files.
	WriteVolume Op = "write-volume"
	// RunPod and CreateContainer last as long as what they make, so nothing outlives a
	// caller that has gone. [End] asks for its removal, which is answered too.
	RunPod          Op = "run-pod"
	CreateContainer Op = "create-container"
	// Exec and Attach carry their streams until the answer.
	Exec   Op = "exec"
	Attach Op = "attach"
)

const (
	// Dial is made by either end, and carries the connection after its answer. The
	// sandbox dials to a pod, and the server from one.
	Dial Op = "dial"
	// Ping is made by the server, for a pod.
	Ping Op = "ping"
)

// Request opens a call. Each [Op] reads the fields that it needs.
type Request struct {
	Op   Op
	Node string `json:",omitzero"`
	// ID is a pod's or a container's.
	ID string `json:",omitzero"`
	// Name is an image's, a store's or a volume's.
	Name string `json:",omitzero"`

	Pod       runtime.SandboxSpec   `json:",omitzero"`
	Container runtime.ContainerSpec `json:",omitzero"`
	Files     []File                `json:",omitzero"`

	Command    []string `json:",omitzero"`
	Stdin, TTY bool     `json:",omitzero"`

	Protocol runtime.Protocol `json:",omitzero"`
	// Peer is the address at the other end from the pod, and Port the one that is dialed.
	Peer netip.Addr `json:",omitzero"`
	Port int        `json:",omitzero"`
}

// File describes one file of a projected volume.
type File struct {
	Path string
	Mode fs.FileMode
	Size int
}

// Answer is the body of each frame that reports something.
type Answer struct {
	Error string `json:",omitzero"`
	// Cause names the one of causes that the error wraps, if any.
	Cause string `json:",omitzero"`

	ID          string         `json:",omitzero"`
	Alive       []string       `json:",omitzero"`
	Info        runtime.Info   `json:",omitzero"`
	Image       *runtime.Image `json:",omitzero"`
	Usage       runtime.Usage  `json:",omitzero"`
	Exit        runtime.Exit   `json:",omitzero"`
	Done, Total int64          `json:",omitzero"`
	Echoed      bool           `json:",omitzero"`
}

// causes are the errors that callers tell apart.
var causes = map[string]error{
	"refused": syscall.ECONNREFUSED, "no network": syscall.ENETUNREACH, "no host": syscall.EHOSTUNREACH,
	"offline": runtime.ErrOffline, "not allowed": runtime.ErrNotAllowed,
}

// maxError keeps an error that quotes a request within a frame.
const maxError = 2000

// Failure returns the answer that reports err, which may be nil.
func Failure(err error) (a Answer) {
	if err == nil {
		return a
	}
	text := err.Error()
	a.Error = text[:min(len(text), maxError)]
	for name, cause := range causes {
		if errors.Is(err, cause) {
			a.Cause = name
		}
	}
	return a
}

// Err is the reverse of [Failure].
func (a Answer) Err() error {
	if a.Error == "" {
		return nil
	}
	return farError{a.Error, causes[a.Cause]}
}

type farError struct {
	text  string
	cause error
}

func (e farError) Error() string { return e.text }
func (e farError) Unwrap() error { return e.cause }
