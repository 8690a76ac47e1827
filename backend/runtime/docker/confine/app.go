package confine

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/mount"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/docker/pause/link"
)

// Run is what is known of one run of a container, beyond its spec.
type Run struct {
	// Number is unique in the pod.
	Number int
	// Image is the engine's name for the image, and ImageUser its USER.
	Image, ImageUser string
	// Siblings are the IDs of the pod's other containers.
	Siblings []string
}

// App is a container of a pod, and what must exist before it is created.
type App struct {
	Container
	// Dir is this run's directory in the pod's own volume.
	Dir string
	// Message is the name in Dir of the termination message, or empty.
	Message  string
	Copies   []Copy
	SubPaths []link.SubPath
	// MountPoints are directories in projected volumes for the mounts nested in them,
	// which the engine cannot make where all is read-only.
	MountPoints []link.Tree
}

// Copy asks for part of a projected volume, as it is now, at Name in the run's directory.
type Copy struct{ Volume, SubPath, Name string }

// App returns a container of the pod, or says why the spec cannot be met.
func (p Pod) App(spec runtime.ContainerSpec, run Run) (App, error) {
	a := App{Container: base(p.Instance, run.Image, spec.Resources), Dir: fmt.Sprint("run-", run.Number)}
	a.Name = p.name(fmt.Sprint(spec.Name, ".", run.Number))
	// The engine ignores an image's CMD once it is given an entrypoint, as Kubernetes does.
	if len(spec.Command) > 0 {
		a.Config.Entrypoint = spec.Command
	}
	a.Config.Cmd, a.Config.Env = spec.Args, spec.Env
	if spec.WorkingDir != "" {
		a.Config.WorkingDir = path.Join("/", spec.WorkingDir)
	}
	// The runtime is the engine's one attached client, and closes stdin when the spec says so.
	a.Config.Tty, a.Config.OpenStdin, a.Config.StdinOnce = spec.TTY, spec.Stdin, spec.Stdin

	pause := "container:" + p.PauseID
	a.Host.NetworkMode, a.Host.IpcMode = container.NetworkMode(pause), container.IpcMode(pause)
	switch {
	case spec.Target != "" && !slices.Contains(run.Siblings, spec.Target):
		return App{}, fmt.Errorf("the target container %q is not in this pod", spec.Target)
	case p.Spec.ShareProcesses:
		a.Host.PidMode = container.PidMode(pause)
	case spec.Target != "":
		a.Host.PidMode = container.PidMode("container:" + spec.Target)
	}
	a.secure(spec.Security, p.Spec.FSGroup, run.ImageUser)

	for _, m := range spec.Mounts {
		if err := p.mount(&a, m); err != nil {
			return App{}, err
		}
	}
	a.MountPoints = p.mountPoints(spec.Mounts)
	target := path.Join("/", spec.TerminationMessagePath)
	if target != "/" && !slices.ContainsFunc(a.Host.Mounts, func(m mount.Mount) bool { return m.Target == target }) {
		a.Message = "message"
		a.Host.Mounts = append(a.Host.Mounts, p.own(path.Join(a.Dir, a.Message), target, false))
	}
	return a, nil
}

func (a *App) secure(s runtime.Security, fsGroup *int64, imageUser string) {
	a.Host.ReadonlyRootfs = s.ReadOnlyRoot
	if s.User != nil {
		a.Config.User = strconv.FormatInt(*s.User, 10)
	}
	if s.Group != nil {
		name, _, _ := strings.Cut(imageUser, ":")
		a.Config.User = fmt.Sprint(cmp.Or(a.Config.User, name, "0"), ":", *s.Group)
	}
	for _, group := range s.SupplementalGroups {
		a.Host.GroupAdd = append(a.Host.GroupAdd, strconv.FormatInt(group, 10))
	}
	if fsGroup != nil && !slices.Contains(s.SupplementalGroups, *fsGroup) {
		a.Host.GroupAdd = append(a.Host.GroupAdd, strconv.FormatInt(*fsGroup, 10))
	}
	// All were dropped, so that the set does not depend on the engine's defaults.
	for _, name := range runtime.DefaultCapabilities {
		dropped := slices.Contains(s.DropCapabilities, "ALL") || slices.Contains(s.DropCapabilities, name)
		if !dropped || slices.Contains(s.KeepCapabilities, name) {
			a.Host.CapAdd = append(a.Host.CapAdd, name)
		}
	}
}

func (p Pod) mount(a *App, m runtime.Mount) error {
	i, err := p.Find(m.Volume)
	if err != nil {
		return err
	}
	target, sub := path.Join("/", m.Path), path.Clean(m.SubPath)
	if !fs.ValidPath(sub) {
		return fmt.Errorf("subPath %q leaves the volume %q", m.SubPath, m.Volume)
	}
	if p.Spec.Volumes[i].Projected {
		source := ProjectedDir(i)
		if sub != "." {
			name := fmt.Sprint("copy-", len(a.Copies))
			a.Copies, source = append(a.Copies, Copy{m.Volume, sub, name}), path.Join(a.Dir, name)
		}
		a.Host.Mounts = append(a.Host.Mounts, p.own(source, target, true))
		return nil
	}
	volume := p.writable(i)
	if sub != "." {
		// A bind mount would follow a link that the pod put there, out to the host.
		if !p.Subpaths {
			return fmt.Errorf("subPath %q of the writable volume %q needs Docker Engine 26 or later, which can keep it inside the volume", m.SubPath, m.Volume)
		}
		a.SubPaths = append(a.SubPaths, link.SubPath{Volume: volume.Target, Path: sub})
		volume.VolumeOptions.Subpath = sub
	}
	volume.Target, volume.ReadOnly = target, m.ReadOnly
	a.Host.Mounts = append(a.Host.Mounts, volume)
	return nil
}

func (p Pod) mountPoints(mounts []runtime.Mount) (trees []link.Tree) {
	for _, outer := range mounts {
		i, err := p.Find(outer.Volume)
		if err != nil || !p.Spec.Volumes[i].Projected || path.Clean(outer.SubPath) != "." {
			continue
		}
		for _, inner := range mounts {
			// Names that start with two dots belong to the volume's own layout.
			name, nested := strings.CutPrefix(path.Join("/", inner.Path), path.Join("/", outer.Path)+"/")
			if nested && !strings.HasPrefix(name, "..") {
				trees = append(trees, link.Tree{Dir: ProjectedDir(i), Files: map[string]link.File{name: {Mode: fs.ModeDir | 0o755}}})
			}
		}
	}
	return trees
}

// own mounts something that the pause program made.
func (p Pod) own(name, target string, readOnly bool) mount.Mount {
	if !p.Subpaths {
		return mount.Mount{Type: mount.TypeBind, Source: path.Join(p.OwnPath, name), Target: target, ReadOnly: readOnly}
	}
	m := volumeMount(p.OwnVolume(), target, labels(p.Instance))
	m.VolumeOptions.Subpath, m.ReadOnly = name, readOnly
	return m
}
