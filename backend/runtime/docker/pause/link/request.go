package link

import (
	"io/fs"
	"net/netip"
)

// MTU is the size of the largest packet. Jumbo frames mean fewer trips through the engine.
const MTU = 9000

// OwnDir is where the pause program has the pod's own volume. No other container
// mounts the whole of it, so nothing in it can be replaced.
const OwnDir = "/own"

// Request has one field set. Its paths are below OwnDir unless they say otherwise.
type Request struct {
	Setup *Setup
	// Project replaces the content of a projected volume at once.
	Project *Tree
	// Place writes files that are not there yet.
	Place *Tree
	// MakeSubPath makes a directory in a writable volume, unless something is there.
	MakeSubPath *SubPath
	// Tail asks for the last 4096 bytes of a file.
	Tail string
	// Discard removes a directory.
	Discard string
	// Dial connects from inside the pod, and carries the connection on a stream.
	Dial *Dial
}

// Setup is the first request.
type Setup struct {
	IP                netip.Addr
	Hosts, ResolvConf string
	// FSGroup is negative if there is none.
	FSGroup int
	// Empty and Stores are the absolute paths of the writable volumes.
	Empty, Stores []string
	Projected     []string
}

// Tree is a directory and its files, by relative path.
type Tree struct {
	Dir   string
	Files map[string]File
}

// File is a regular file, or a directory if its mode says so.
type File struct {
	Data []byte
	Mode fs.FileMode
}

// SubPath is a path inside the writable volume at the absolute path Volume.
type SubPath struct{ Volume, Path string }

// Dial names a stream that the caller has opened already.
type Dial struct {
	Stream   uint64
	Protocol string
	To       netip.AddrPort
}
