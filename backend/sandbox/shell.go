package sandbox

import (
	"cmp"
	"net/http"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gorilla/websocket"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/kubeconfig"
	"controlplane.example/playground/backend/terminal"
	"controlplane.example/playground/backend/wire"
)

// ShellVariables are all that a terminal takes from the supervisor's environment,
// besides PATH. The rest could aim a tool at the user's real cluster or cloud.
var ShellVariables = []string{"LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME", "EDITOR", "TMPDIR", "PLAYGROUND_DATA"}

func terminalKubeconfig(dir string) string { return filepath.Join(homeDir(dir), ".kube", "config") }

func (s *sandbox) prepareShell() error {
	home := homeDir(s.Dir)
	config := terminalKubeconfig(s.Dir)
	if err := kubeconfig.Refresh(config, []byte(s.access.Kubeconfig)); err != nil {
		return err
	}
	shell := terminal.Shell{Home: home, RCFile: filepath.Join(s.RunDir, "bashrc"), Env: []string{
		"HOME=" + home, "KUBECONFIG=" + config, "CLUSTER=" + s.plane.Dir, "TERM=xterm-256color",
		"PATH=" + s.binDir() + string(os.PathListSeparator) + os.Getenv("PATH"),
		// Plain HTTP goes into the pod network, so that curl reaches pods and Services.
		"http_proxy=" + s.proxyURL(controlplane.APIServer().Node), "no_proxy=localhost,127.0.0.1,::1",
		"BASH_SILENCE_DEPRECATION_WARNING=1",
	}}
	for _, name := range ShellVariables {
		if value, ok := os.LookupEnv(name); ok {
			shell.Env = append(shell.Env, name+"="+value)
		}
	}
	for name, value := range s.access.Etcdctl {
		shell.Env = append(shell.Env, name+"="+value)
	}
	s.mux.HandleFunc("GET /terminal", func(w http.ResponseWriter, r *http.Request) { s.serveTerminal(w, r, shell) })
	return os.WriteFile(shell.RCFile, terminal.RC, 0o600)
}

func (s *sandbox) serveTerminal(w http.ResponseWriter, r *http.Request, shell terminal.Shell) {
	socket, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	dimension := func(name string, usual uint16) uint16 {
		value, _ := strconv.ParseUint(r.URL.Query().Get(name), 10, 16)
		return cmp.Or(uint16(value), usual)
	}
	size := wire.Resize{Cols: dimension("cols", 80), Rows: dimension("rows", 24)}
	s.running.Go(func() { shell.Serve(s.ctx, socket, size) })
}
