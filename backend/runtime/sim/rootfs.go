package sim

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/vfs"
)

const (
	passwd = "root:x:0:0:root:/root:/bin/sh\nwww-data:x:33:33:www-data:/var/www:/bin/false\n" +
		"nginx:x:101:101:nginx:/nonexistent:/bin/false\nnobody:x:65534:65534:nobody:/home:/bin/false\n"
	group = "root:x:0:\nwww-data:x:33:\nnginx:x:101:\nnobody:x:65534:\n"
	// messageFile is the termination message, on a disk of its own.
	messageFile = "/message"
)

var directories = strings.Fields("/bin /dev /etc /home /proc /proc/1 /proc/1/fd /root /run /tmp /usr /usr/sbin /var /var/log /var/www")

// unpack writes the files of an image. They go missing only if the pool is full,
// which the mounts that follow then report.
func (k kind) unpack(root vfs.View) {
	for _, dir := range directories {
		_ = root.Mkdir(dir, 0o755)
	}
	_, _ = root.Chmod("/tmp", fs.ModeSticky|0o777), root.Chmod("/root", 0o700)
	_, _ = root.Symlink("../bin", "/usr/bin"), root.Symlink("../run", "/var/run")
	_, _ = root.WriteFile("/etc/passwd", []byte(passwd), 0o644), root.WriteFile("/etc/group", []byte(group), 0o644)
	for name, device := range proc.Devices {
		_ = root.Mknod(name, device)
	}
	if !k.bare {
		for name := range tools {
			installer("/bin/" + name)(root)
		}
	}
	if k.install != nil {
		k.install(root)
	}
}

// mount builds the container's file system, and returns it as its user sees it.
func (c *container) mount() (vfs.View, error) {
	root := c.root.View()
	c.kind.unpack(root)
	for _, name := range podFiles {
		if err := root.Mount("/etc/"+name, c.sandbox.etc, name, c.spec.Security.ReadOnlyRoot); err != nil {
			return root, fmt.Errorf("mounting /etc/%s: %w", name, err)
		}
	}
	// A mount comes after any that it lies inside.
	for _, m := range slices.SortedStableFunc(slices.Values(c.spec.Mounts), func(a, b runtime.Mount) int {
		return len(path.Clean("/"+a.Path)) - len(path.Clean("/"+b.Path))
	}) {
		volume, found := c.sandbox.volumes[m.Volume]
		if !found {
			return root, fmt.Errorf("the pod has no volume %q", m.Volume)
		}
		if err := root.Mount(m.Path, volume.disk, "/"+m.SubPath, m.ReadOnly || volume.Projected); err != nil {
			return root, fmt.Errorf("mounting volume %q at %q: %w", m.Volume, m.Path, err)
		}
	}
	if target := c.spec.TerminationMessagePath; target != "" {
		if err := cmp.Or(c.message.View().WriteFile(messageFile, nil, 0o666), root.Mount(target, c.message, messageFile, false)); err != nil {
			return root, fmt.Errorf("mounting the termination message at %q: %w", target, err)
		}
	}
	dir := root.Abs(c.spec.WorkingDir)
	if err := root.MkdirAll(dir, 0o755); err != nil {
		return root, fmt.Errorf("making the working directory %q: %w", dir, err)
	}
	if c.spec.Security.ReadOnlyRoot {
		root.Seal()
	}
	root.User, root.Dir, root.Umask = c.user(), dir, 0o022
	return root, nil
}

func (c *container) user() vfs.User {
	var user vfs.User
	security := c.spec.Security
	user.UID, _ = strconv.Atoi(c.kind.user)
	if user.GID = user.UID; security.User != nil {
		user.UID, user.GID = int(*security.User), 0
	}
	if security.Group != nil {
		user.GID = int(*security.Group)
	}
	for _, gid := range security.SupplementalGroups {
		user.Groups = append(user.Groups, int(gid))
	}
	user.Override, user.Chown = user.UID == 0 && c.keeps("DAC_OVERRIDE"), user.UID == 0 && c.keeps("CHOWN")
	return user
}

func (c *container) keeps(capability string) bool {
	names := func(list []string, want string) bool {
		return slices.ContainsFunc(list, func(name string) bool { return strings.TrimPrefix(strings.ToUpper(name), "CAP_") == want })
	}
	dropped := c.spec.Security.DropCapabilities
	return names(c.spec.Security.KeepCapabilities, capability) || !names(dropped, capability) && !names(dropped, "ALL")
}

func (c *container) environment(user vfs.User) []string {
	home := "/"
	if user.UID == 0 {
		home = "/root"
	}
	return proc.MergeEnv([]string{"PATH=" + proc.DefaultPath, "HOSTNAME=" + c.sandbox.spec.Hostname, "HOME=" + home}, c.kind.env, c.spec.Env)
}
