package web

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"syscall"
	"time"

	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/runtime/sim/proc"
	"controlplane.example/playground/backend/runtime/sim/vfs"
)

const (
	workerUID = 101
	accessLog = "/var/log/nginx/access.log"
)

// InstallNginx writes the files of the nginx image, with a server on port.
func InstallNginx(root vfs.View, port int) {
	for _, dir := range []string{"/etc/nginx/conf.d", "/usr/share/nginx/html", "/var/log/nginx", "/var/cache/nginx"} {
		_ = root.MkdirAll(dir, 0o755)
	}
	for name, text := range map[string]string{
		"/etc/nginx/nginx.conf": "user  nginx;\nworker_processes  auto;\n\nevents {\n    worker_connections  1024;\n}\n\n" +
			"http {\n    include       /etc/nginx/mime.types;\n    default_type  application/octet-stream;\n" +
			"    access_log    " + accessLog + ";\n\n    include /etc/nginx/conf.d/*.conf;\n}\n",
		"/etc/nginx/mime.types": "# The simulated nginx knows the common types by itself.\n",
		"/etc/nginx/conf.d/default.conf": fmt.Sprintf("server {\n    listen       %d;\n    server_name  localhost;\n\n"+
			"    location / {\n        root   /usr/share/nginx/html;\n        index  index.html index.htm;\n    }\n}\n", port),
		"/usr/share/nginx/html/index.html": "<!DOCTYPE html>\n<html>\n<head>\n<title>Welcome to nginx!</title>\n</head>\n<body>\n" +
			"<h1>Welcome to nginx!</h1>\n<p>This page comes from the playground's simulation of nginx.</p>\n</body>\n</html>\n",
	} {
		_ = root.WriteFile(name, []byte(text), 0o644)
	}
	_ = root.Symlink("/dev/stdout", accessLog)
	_ = root.Symlink("/dev/stderr", "/var/log/nginx/error.log")
}

type nginx struct {
	*proc.Process
	version, config string
	listeners       []net.Listener
}

// Nginx is the program nginx. It always stays in the foreground.
func Nginx(p *proc.Process) int {
	n := &nginx{Process: p, version: strings.TrimSuffix("nginx/"+p.Getenv("NGINX_VERSION"), "/"), config: "/etc/nginx/nginx.conf"}
	action := n.run
	for args := p.Args()[1:]; len(args) > 0; args = args[1:] {
		switch flag := args[0]; {
		case flag == "-v" || flag == "-V":
			p.Errorf("nginx version: %s\n", n.version)
			return 0
		case flag == "-t":
			action = n.test
		case len(args) > 1 && (flag == "-c" || flag == "-g" || flag == "-s"):
			args = args[1:]
			if value := args[0]; flag == "-c" {
				n.config = value
			} else if flag == "-s" {
				action = func() error { return n.signal(value) }
			}
		default:
			p.Errorf("nginx: the simulated nginx does not support the option %s. %s\n", flag, proc.Elsewhere)
			return 1
		}
	}
	if err := action(); err != nil {
		p.Errorf("nginx: [emerg] %v\n", err)
		return 1
	}
	return 0
}

func (n *nginx) log(level, format string, args ...any) {
	n.Errorf("%s [%s] %d#%[3]d: %s\n", time.Now().UTC().Format("2006/01/02 15:04:05"), level, n.PID, fmt.Sprintf(format, args...))
}

func (n *nginx) load() (map[int]site, error) {
	top, parser := &directive{}, parser{process: n.Process}
	if err := parser.file(n.config, top, 0); err != nil {
		return nil, err
	}
	if len(parser.ignored) > 0 {
		n.Errorf("[playground] The simulated nginx ignores these directives: %s. %s\n", strings.Join(parser.ignored, ", "), proc.Elsewhere)
	}
	return sites(top)
}

func (n *nginx) test() error {
	_, err := n.load()
	if err == nil {
		n.Errorf("nginx: the configuration file %s syntax is ok\nnginx: configuration file %[1]s test is successful\n", n.config)
	}
	return err
}

func (n *nginx) signal(name string) error {
	signal, ok := map[string]syscall.Signal{"stop": syscall.SIGTERM, "quit": syscall.SIGQUIT, "reload": syscall.SIGHUP}[name]
	if !ok {
		return fmt.Errorf(`invalid option: "-s %s"`, name)
	}
	for _, other := range n.Namespace.Processes() {
		if other.Group == n.Group && other != n.Process && strings.HasSuffix(other.Args()[0], "nginx") {
			n.log("notice", "signal process started")
			return n.Send(other, signal)
		}
	}
	return fmt.Errorf(`open() "/run/nginx.pid" failed (2: %s)`, proc.Describe(syscall.ENOENT))
}

func (n *nginx) run() error {
	signals := make(chan syscall.Signal, 4)
	for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM} {
		n.Handle(signal, func() {
			select {
			case signals <- signal:
			default:
			}
		})
	}
	n.Hold(3 << 20)
	ports, err := n.load()
	if err != nil {
		return err
	}
	// This is where the real image stops without root or with a read-only root.
	const cache = "/var/cache/nginx/client_temp"
	if err := n.FS.MkdirAll(cache, 0o700); err != nil {
		return fmt.Errorf("mkdir() %q failed (%d: %s)", cache, proc.Errno(err), proc.Describe(err))
	}
	if err := n.listen(ports); err != nil {
		return err
	}
	n.log("notice", "%s", n.version)
	n.log("notice", "start worker processes")
	n.Settle()
	for {
		select {
		case <-n.Context().Done():
			return nil
		case signal := <-signals:
			if signal != syscall.SIGHUP {
				n.log("notice", "signal %d (SIG%s) received, shutting down", signal, proc.SignalNames[signal])
				return nil
			}
			n.log("notice", "signal 1 (SIGHUP) received, reconfiguring")
			if ports, err = n.load(); err == nil {
				err = n.listen(ports)
			}
			if err != nil {
				n.log("emerg", "%v", err)
			}
		}
	}
}

func (n *nginx) listen(ports map[int]site) error {
	for _, listener := range n.listeners {
		_ = listener.Close()
	}
	n.listeners = nil
	for port, site := range ports {
		listener, err := n.Listen(runtime.TCP, port, !site.public)
		if err != nil {
			return fmt.Errorf("bind() to 0.0.0.0:%d failed (%d: %s)", port, proc.Errno(err), proc.Describe(err))
		}
		n.listeners = append(n.listeners, listener)
		for _, server := range site.servers {
			n.record(server, "")
		}
		n.Go(func() {
			Serve(n.Process, listener, func(w http.ResponseWriter, r *http.Request) { n.handle(site, w, r) })
		})
	}
	return nil
}

// record adds to the access log of a block.
func (n *nginx) record(block *directive, line string) {
	if name := block.get("access_log", accessLog)[0]; name != "off" {
		if file, err := n.Open(name, vfs.Writing|vfs.Appending); err == nil {
			defer file.Release()
			_, _ = n.Stream(file).Write([]byte(line))
		}
	}
}
