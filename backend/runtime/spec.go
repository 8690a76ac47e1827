package runtime

import (
	"io"
	"io/fs"
	"net/netip"
)

// StorageDriver is the CSI driver name of the playground's own volumes. Their
// volume handle is the name of a store.
const StorageDriver = "disk.playground.example"

// SandboxSpec is what the containers of one pod share.
type SandboxSpec struct {
	Namespace, Name, UID string
	Hostname             string
	IP                   netip.Addr
	// Hosts and ResolvConf are the contents of /etc/hosts and /etc/resolv.conf.
	Hosts, ResolvConf string
	Volumes           []Volume
	// FSGroup, if set, owns the volumes and may write to the writable ones.
	FSGroup *int64
	// ShareProcesses puts all containers in one process namespace.
	ShareProcesses bool
	// Network is filled in by the pod network, between the agent and the runtime.
	Network Network
}

// Volume is an empty directory that lives as long as the sandbox, unless a field
// says otherwise.
type Volume struct {
	Name string
	// Projected means that the agent fills it through WriteVolume, and that
	// containers can only read it.
	Projected bool
	// Store names a store of the engine, made on first use. It is a DNS label.
	Store string
}

// File is one file of a projected volume.
type File struct {
	Data []byte
	Mode fs.FileMode
}

// ContainerSpec describes one run of a container, with $(VAR) already expanded.
type ContainerSpec struct {
	Name, Image   string
	Command, Args []string
	// Env holds NAME=value pairs.
	Env        []string
	WorkingDir string
	Mounts     []Mount
	Resources  Resources
	Security   Security
	// Stdin keeps standard input open for Attach. With StdinOnce it closes when the
	// first attached client's does.
	Stdin, StdinOnce, TTY  bool
	TerminationMessagePath string
	// Target is the ID of a container whose process namespace this one joins.
	Target string
	// Output receives stdout and stderr. It is safe for concurrent use.
	Output io.Writer
}

// Mount puts a volume of the sandbox at a path.
type Mount struct {
	Volume, Path, SubPath string
	ReadOnly              bool
}

// Resources are a container's share of its node. Zero means that the pod names
// none, and the runtime's own ceiling applies.
type Resources struct {
	MilliCPURequest, MilliCPULimit int64
	// MemoryLimit is in bytes.
	MemoryLimit int64
}

// Security can only take rights away.
type Security struct {
	// User and Group replace the image's when set.
	User, Group        *int64
	SupplementalGroups []int64
	ReadOnlyRoot       bool
	// DropCapabilities holds names such as NET_RAW, or ALL.
	DropCapabilities []string
	// KeepCapabilities exempts from DropCapabilities. Only one of
	// [DefaultCapabilities] can be kept.
	KeepCapabilities []string
}

// DefaultCapabilities are the ones that an ordinary container starts with.
var DefaultCapabilities = []string{
	"AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD",
	"NET_BIND_SERVICE", "NET_RAW", "SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT",
}
