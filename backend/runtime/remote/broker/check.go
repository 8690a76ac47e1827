package broker

import (
	"cmp"
	"fmt"
	"io/fs"
	"math"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/remote/call"
)

// What one request may hold, within the size of a frame.
const (
	// maxItems is of volumes, mounts, groups and capabilities, and maxWords of arguments and variables.
	maxItems, maxWords = 64, 1024
	// maxText is the length of a path or an image's name.
	maxText = 1024
	// maxVolume is the weight of one projected volume.
	maxVolume = 8 << 20
	// entryWeight is what a file or a directory takes beyond its content.
	entryWeight = 4096
)

var (
	validUID      = regexp.MustCompile(`^[a-zA-Z0-9-]{0,64}$`)
	validHostname = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{0,63}$`)
)

func need(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func label(what, name string) error {
	return need(len(validation.IsDNS1123Label(name)) == 0, "the %s %.80q is not a DNS label", what, name)
}

func subdomain(what, name string) error {
	return need(len(validation.IsDNS1123Subdomain(name)) == 0, "the %s %.80q is not a DNS name", what, name)
}

// each checks a list's length and then its items.
func each[T any](what string, items []T, most int, check func(T) error) error {
	if len(items) > most {
		return fmt.Errorf("this server accepts at most %d %s, and there are %d", most, what, len(items))
	}
	for _, item := range items {
		if err := check(item); err != nil {
			return err
		}
	}
	return nil
}

func word(text string) error {
	return need(!strings.ContainsRune(text, 0), "%.80q holds a NUL byte", text)
}

func shortWord(text string) error {
	return cmp.Or(need(len(text) <= maxText, "%.80q is longer than %d bytes", text, maxText), word(text))
}

func identity(id int64) error {
	return need(id >= 0 && id <= math.MaxInt32, "%d is not the ID of a user or group", id)
}

func optionalIdentity(id *int64) error {
	if id == nil {
		return nil
	}
	return identity(*id)
}

func isClusterAddress(a netip.Addr) bool { return a.Is4() && a.IsGlobalUnicast() }

func checkPod(p runtime.SandboxSpec) error {
	seen := map[string]bool{}
	return cmp.Or(
		label("namespace", p.Namespace), subdomain("pod's name", p.Name),
		need(validUID.MatchString(p.UID), "%.80q is not a UID", p.UID),
		need(validHostname.MatchString(p.Hostname), "%.80q is not a host name", p.Hostname),
		need(isClusterAddress(p.IP), "%.80s cannot be a pod's address", p.IP),
		word(p.Hosts), word(p.ResolvConf), optionalIdentity(p.FSGroup),
		each("volumes", p.Volumes, maxItems, func(v runtime.Volume) error {
			err := cmp.Or(label("volume", v.Name), need(!seen[v.Name], "two volumes are named %q", v.Name))
			if seen[v.Name] = true; v.Store == "" {
				return err
			}
			return cmp.Or(err, label("store", v.Store), need(!v.Projected, "the volume %q is both projected and a store", v.Name))
		}),
	)
}

// place checks a path in a container. The OCI runtime works in the kernel's directories while
// it still has its privileges, and several ways out of a container began with a mount there.
func place(what, name string) error {
	clean := path.Join("/", name)
	under := func(dir string) bool { return strings.HasPrefix(clean+"/", dir+"/") }
	kernels := under("/proc") || under("/sys") || under("/dev") && !under("/dev/shm") && clean != "/dev/termination-log"
	return cmp.Or(shortWord(name), need(!kernels, "on this server a %s cannot be at %q", what, name))
}

func checkContainer(c runtime.ContainerSpec, volumes []runtime.Volume) error {
	s, r := c.Security, c.Resources
	return cmp.Or(
		label("container", c.Name),
		each("words of a command", c.Command, maxWords, word), each("arguments", c.Args, maxWords, word),
		each("variables", c.Env, maxWords, func(pair string) error {
			return cmp.Or(word(pair), need(strings.Index(pair, "=") > 0, "the variable %.80q is not NAME=value", pair))
		}),
		place("working directory", c.WorkingDir), place("termination message", c.TerminationMessagePath),
		each("mounts", c.Mounts, maxItems, func(m runtime.Mount) error {
			return cmp.Or(
				need(slices.ContainsFunc(volumes, func(v runtime.Volume) bool { return v.Name == m.Volume }), "the pod has no volume %.80q", m.Volume),
				place("mount", m.Path), need(path.Join("/", m.Path) != "/", "a mount cannot be at the root"),
				shortWord(m.SubPath), need(fs.ValidPath(path.Clean(m.SubPath)), "subPath %.80q leaves the volume %q", m.SubPath, m.Volume),
			)
		}),
		need(min(r.MemoryLimit, r.MilliCPULimit, r.MilliCPURequest) >= 0, "a container's resources cannot be negative"),
		optionalIdentity(s.User), optionalIdentity(s.Group), each("groups", s.SupplementalGroups, maxItems, identity),
		each("capabilities", s.DropCapabilities, maxItems, shortWord), each("capabilities", s.KeepCapabilities, maxItems, shortWord),
	)
}

// weigh checks the files of a projected volume, and returns what they will take.
func weigh(files []call.File) (weight int64, _ error) {
	err := each("files in a volume", files, maxWords, func(f call.File) error {
		clean := path.Clean(f.Path)
		weight += int64(f.Size) + entryWeight*int64(1+strings.Count(clean, "/"))
		return cmp.Or(
			shortWord(f.Path),
			need(fs.ValidPath(clean) && clean != "." && !strings.HasPrefix(clean, ".."), "the path %.80q must be relative, and must not start with '..'", f.Path),
			need(f.Size >= 0 && f.Size <= maxVolume && weight <= maxVolume, "on this server a projected volume holds at most %d MiB", maxVolume>>20),
		)
	})
	return weight, err
}

func checkDial(r call.Request) error {
	return cmp.Or(
		need(r.Protocol == runtime.TCP || r.Protocol == runtime.UDP, "%.80q is neither tcp nor udp", r.Protocol),
		need(r.Port >= 1 && r.Port <= math.MaxUint16, "%d is not a port", r.Port),
		need(!r.Peer.IsValid() || r.Peer.Is4() && r.Peer.IsLoopback() || isClusterAddress(r.Peer), "no connection can come from %.80s", r.Peer),
	)
}
