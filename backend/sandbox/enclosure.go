package sandbox

import (
	"errors"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"

	"k8s.io/klog/v2"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/kubeconfig"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/wire"
)

// Enclosure is a container that holds one sandbox and nothing else. There cp-1 has
// kubeadm's ports and file names, and the supervisor answers the terminal's playground
// commands itself, since the server is out of their reach.
type Enclosure struct {
	// Server yields the server's streams, in place of [Socket].
	Server net.Listener
	// Commands is the data directory in which those commands look. It must not exist.
	Commands datadir.Dir
}

// kubeadmNames are links in the cluster's folder. The image makes cp-1 /etc/kubernetes.
var kubeadmNames = map[string]string{
	"cp-1/pki":                        "../pki",
	"cp-1/scheduler.conf":             "../kube-scheduler.conf",
	"cp-1/controller-manager.conf":    "../kube-controller-manager.conf",
	"pki/etcd/server.crt":             "etcd-1.crt",
	"pki/etcd/server.key":             "etcd-1.key",
	"pki/etcd/peer.crt":               "etcd-1.crt",
	"pki/etcd/peer.key":               "etcd-1.key",
	"pki/etcd/healthcheck-client.crt": "client.crt",
	"pki/etcd/healthcheck-client.key": "client.key",
}

func (s *sandbox) furnishEnclosure() error {
	if s.Enclosure == nil {
		return nil
	}
	link := func(target, name string) {
		// The learner may have put anything there, and the cluster runs without these.
		if err := os.Symlink(target, filepath.Join(s.plane.Dir, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			klog.ErrorS(err, "Cannot make one of kubeadm's names")
		}
	}
	for name, target := range kubeadmNames {
		link(target, name)
	}
	link(s.Enclosure.Commands.Kubeconfig(), "cp-1/admin.conf")
	return s.serveCommands(s.Enclosure.Commands)
}

// serveCommands takes the server's place in a data directory.
func (s *sandbox) serveCommands(dir datadir.Dir) error {
	claim, err := dir.Claim()
	if err != nil {
		return err
	}
	s.own(claim)
	if err := errors.Join(os.Symlink(s.Dir, dir.Sandbox()), kubeconfig.Refresh(dir.Kubeconfig(), []byte(s.access.Kubeconfig))); err != nil {
		return err
	}
	s.running.Go(func() {
		for config := range s.boot.admin.current.Follow(s.ctx) {
			if err := kubeconfig.Refresh(dir.Kubeconfig(), []byte(config)); err != nil {
				klog.ErrorS(err, "Cannot renew admin.conf")
			}
		}
	})
	// It needs no token: only the learner is on this loopback interface.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	s.serve(listener, s.commandRoutes())
	return dir.Announce(datadir.Server{URL: "http://" + listener.Addr().String()})
}

// commandRoutes is the server's API, less all that touches the server's books.
func (s *sandbox) commandRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/api/", http.StripPrefix("/api", s.mux))
	mux.HandleFunc("GET /api/checkpoints", query(func(*http.Request) ([]wire.Checkpoint, error) { return Checkpoints(s.Dir).List() }))
	for action, paths := range map[string][]string{
		"take a lab":           {"/api/lab", "/api/lab/", "/api/labs", "/api/site", "/api/site/"},
		"reset the cluster":    {"/api/reset"},
		"save a recording":     {"/api/recording"},
		"restore a checkpoint": {"/api/checkpoints/restore"},
	} {
		for _, path := range paths {
			mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
				stream.Fail(w, http.StatusForbidden, "use the page to %s: on a shared server the terminal cannot", action)
			})
		}
	}
	mux.HandleFunc("/api/access/next", http.NotFound)
	return mux
}
