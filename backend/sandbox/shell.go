package sandbox

import (
	"os"
	"path/filepath"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/kubeconfig"
	"controlplane.example/playground/backend/terminal"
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
	s.shell = terminal.Shell{Home: home, RCFile: filepath.Join(s.RunDir, "bashrc"), Env: []string{
		"HOME=" + home, "KUBECONFIG=" + config, "CLUSTER=" + s.plane.Dir, "TERM=xterm-256color",
		"PATH=" + s.binDir() + string(os.PathListSeparator) + os.Getenv("PATH"),
		// Plain HTTP goes into the pod network, so that curl reaches pods and Services.
		"http_proxy=" + s.proxyURL(controlplane.APIServer().Node), "no_proxy=localhost,127.0.0.1,::1",
		"BASH_SILENCE_DEPRECATION_WARNING=1",
	}}
	for _, name := range ShellVariables {
		if value, ok := os.LookupEnv(name); ok {
			s.shell.Env = append(s.shell.Env, name+"="+value)
		}
	}
	for name, value := range s.access.Etcdctl {
		s.shell.Env = append(s.shell.Env, name+"="+value)
	}
	return os.WriteFile(s.shell.RCFile, terminal.RC, 0o600)
}
