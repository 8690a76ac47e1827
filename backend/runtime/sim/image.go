package sim

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"controlplane.example/playground/backend/demo"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/sim/applet"
	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/shell"
	"controlplane.example/playground/backend/runtime/sim/vfs"
	"controlplane.example/playground/backend/runtime/sim/web"
)

// tools are the commands in /bin of every image but the demo app's.
var tools = func() map[string]proc.Program {
	all := applet.Programs()
	maps.Copy(all, shell.Programs())
	return all
}()

var programs = func() map[string]proc.Program {
	all := map[string]proc.Program{"demo": runDemo, "nginx": web.Nginx, "apache2": web.CPUExample}
	maps.Copy(all, tools)
	return all
}()

// kind is what the simulation knows of an image.
type kind struct {
	entrypoint, cmd, env []string
	user                 string
	size                 int64
	stopSignal           syscall.Signal
	// install adds the image's own files.
	install func(root vfs.View)
	// bare means that it has no shell, and foreign that its own programs are missing.
	bare, foreign bool
	// server means that it listens at once.
	server bool
}

var (
	versionTag = regexp.MustCompile(`^\d+\.\d+(\.\d+)?`)
	// shellImages start a shell unless they are told otherwise.
	shellImages = strings.Fields("ubuntu debian centos fedora rockylinux almalinux amazonlinux bash busybox busyboxplus netshoot")
)

func (i image) kind() kind {
	name := path.Base(i.repository)
	switch {
	case i.repository == demo.Image:
		return kind{entrypoint: []string{"/demo"}, cmd: []string{"serve"}, size: 7 << 20, bare: true, server: true, install: installer("/demo")}
	case i.repository == "nginx":
		return i.nginx("", 80)
	case name == "nginx-unprivileged":
		return i.nginx("101", 8080)
	case name == "hpa-example":
		return kind{cmd: []string{"apache2"}, size: 160 << 20, server: true, install: installer("/usr/sbin/apache2")}
	case i.repository == "busybox":
		return kind{cmd: []string{"sh"}, size: 2 << 20}
	case i.repository == "alpine":
		return kind{cmd: []string{"/bin/sh"}, size: 4 << 20, install: func(root vfs.View) {
			_ = root.WriteFile("/etc/os-release", []byte("NAME=\"Alpine Linux\"\nID=alpine\nPRETTY_NAME=\"Alpine Linux (simulated)\"\n"), 0o644)
		}}
	case name == "curl":
		return kind{cmd: []string{"curl"}, size: 10 << 20}
	case slices.Contains(shellImages, name):
		return kind{cmd: []string{"sh"}, size: 30 << 20, foreign: true}
	}
	return kind{size: 50 << 20, foreign: true}
}

func (i image) nginx(user string, port int) kind {
	return kind{
		cmd: []string{"nginx", "-g", "daemon off;"}, env: []string{"NGINX_VERSION=" + cmp.Or(versionTag.FindString(i.tag), "1.29.0")},
		user: user, size: 70 << 20, stopSignal: syscall.SIGQUIT, server: true,
		install: func(root vfs.View) {
			installer("/usr/sbin/nginx")(root)
			if web.InstallNginx(root, port); user != "" {
				_ = root.Mkdir("/var/cache/nginx/client_temp", 0o700)
			}
		},
	}
}

// installer installs the program that a file is named after.
func installer(file string) func(vfs.View) {
	return func(root vfs.View) { _ = root.WriteFile(file, proc.Executable(path.Base(file)), 0o755) }
}

// argv combines a spec's command and arguments with the image's, as Kubernetes does.
func (k kind) argv(spec runtime.ContainerSpec) []string {
	switch {
	case len(spec.Command) > 0:
		return slices.Concat(spec.Command, spec.Args)
	case len(spec.Args) == 0:
		return slices.Concat(k.entrypoint, k.cmd)
	case k.entrypoint == nil && len(k.cmd) > 0 && (strings.HasPrefix(spec.Args[0], "-") || k.cmd[0] == "curl" && tools[path.Base(spec.Args[0])] == nil):
		// The entrypoint scripts of such images pass flags on to their program.
		return slices.Concat(k.cmd[:1], spec.Args)
	}
	return slices.Concat(k.entrypoint, spec.Args)
}

// inert stands in for a program that is not simulated.
func inert(image string, argv []string) proc.Command {
	command := proc.Command{Args: argv, Program: func(p *proc.Process) int {
		stopped := terminated(p)
		p.Errorf("[playground] This container is simulated: it does not run the program of image %s.\n", image)
		if len(argv) > 0 {
			p.Errorf("[playground] Its command %q is not run either.\n", argv)
		}
		p.Errorf("[playground] It listens on no port, and stays up until it is stopped. %s\n", proc.Elsewhere)
		p.Settle()
		<-stopped
		return 0
	}}
	if len(argv) == 0 {
		command.Args = []string{"[" + image + "]"}
	}
	return command
}
