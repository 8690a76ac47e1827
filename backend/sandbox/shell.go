package sandbox

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"time"

	"github.com/gorilla/websocket"
	"k8s.io/klog/v2"

	"controlplane.example/playground/backend/home"
	"controlplane.example/playground/backend/kubeconfig"
	"controlplane.example/playground/backend/terminal"
	"controlplane.example/playground/backend/wire"
)

// ShellVariables are all that a terminal takes from the supervisor's environment,
// besides PATH. The rest could aim a tool at the user's real cluster or cloud.
var ShellVariables = []string{"LANG", "LC_ALL", "LC_CTYPE", "TZ", "USER", "LOGNAME", "EDITOR", "TMPDIR", "PLAYGROUND_DATA"}

// lookEvery is how often the editor's file is looked at. Polling its name follows a
// file that is replaced, or whose folder is, which a watch would lose.
const lookEvery = 400 * time.Millisecond

func terminalKubeconfig(dir string) string { return filepath.Join(homeDir(dir), ".kube", "config") }

func (s *sandbox) prepareShell() error {
	if err := kubeconfig.Refresh(terminalKubeconfig(s.Dir), []byte(s.access.Kubeconfig)); err != nil {
		return err
	}
	files := &home.Home{Dir: homeDir(s.Dir)}
	shells := &terminal.Shells{Home: files.Dir, RCFile: filepath.Join(s.RunDir, "bashrc"), Env: s.shellEnvironment}
	s.shells = shells
	shells.Sweep()
	s.running.Go(func() {
		<-s.ctx.Done()
		shells.Close()
	})
	if err := files.ForgetEdits(); err != nil {
		klog.ErrorS(err, "Cannot remove the files of unfinished edits")
	}
	s.mux.HandleFunc("GET /terminal", func(w http.ResponseWriter, r *http.Request) { serveTerminal(w, r, shells, files) })
	s.mux.HandleFunc("POST /terminals/open", command(func(_ context.Context, request wire.NewTerminal) (_ wire.NewTerminal, err error) {
		request.ID, err = shells.Open(request)
		return request, err
	}))
	s.mux.HandleFunc("POST /terminals/close", command(func(_ context.Context, tab wire.Terminal) (wire.Terminal, error) {
		shells.End(tab.ID)
		return tab, nil
	}))
	return errors.Join(
		os.WriteFile(shells.RCFile, terminal.RC, 0o600),
		os.WriteFile(filepath.Join(s.binDir(), "edit"), home.EditScript, 0o700),
	)
}

func (s *sandbox) shellEnvironment() []string {
	env := []string{
		"HOME=" + homeDir(s.Dir), "KUBECONFIG=" + terminalKubeconfig(s.Dir), "CLUSTER=" + s.plane.Dir, "TERM=xterm-256color",
		"PATH=" + s.binDir() + string(os.PathListSeparator) + os.Getenv("PATH"),
		// Plain HTTP goes into the pod network, so that curl reaches pods and Services.
		"http_proxy=" + s.proxyURL(outsider), "no_proxy=localhost,127.0.0.1,::1",
		// Of two values the later counts, so the user's own EDITOR wins.
		"EDITOR=edit", "BASH_SILENCE_DEPRECATION_WARNING=1",
	}
	for _, name := range ShellVariables {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	for name, value := range s.access.Etcdctl {
		env = append(env, name+"="+value)
	}
	return env
}

func serveTerminal(w http.ResponseWriter, r *http.Request, shells *terminal.Shells, files *home.Home) {
	socket, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer socket.Close()
	query := r.URL.Query()
	number := func(name string, bits int) uint64 {
		value, _ := strconv.ParseUint(query.Get(name), 10, bits)
		return value
	}
	switch {
	case query.Has("watch"):
		serveDock(socket, shells, files, query.Get("watch"))
	case query.Has("id"):
		shells.Attach(socket, query.Get("id"), int64(number("from", 63)))
	default:
		shells.Private(socket, wire.Resize{Cols: uint16(number("cols", 16)), Rows: uint16(number("rows", 16))})
	}
}

// serveDock reports the terminals and, if a file is named, that file and the edits
// that wait, until the socket ends.
func serveDock(socket *websocket.Conn, shells *terminal.Shells, files *home.Home, name string) {
	gone := make(chan struct{})
	go func() {
		// The page sends nothing, so a read ends only with the socket.
		_, _, _ = socket.NextReader()
		close(gone)
	}()
	var told *wire.Dock
	for {
		tabs, changed := shells.Tabs()
		dock := &wire.Dock{Terminals: tabs}
		var again <-chan time.Time
		if name != "" {
			dock.Stamp, dock.Edits, again = files.Stamp(name), files.Edits(), time.After(lookEvery)
		}
		if !reflect.DeepEqual(dock, told) && socket.WriteJSON(dock) != nil {
			return
		}
		told = dock
		select {
		case <-changed:
		case <-again:
		case <-gone:
			return
		}
	}
}
