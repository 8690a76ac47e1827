// Package sandbox is the supervisor: it wires one cluster together from the
// control plane's files, the node agents, the network and the trace, and serves
// it on a private Unix socket.
//
// Status, logs, the trace and terminals work while etcd and the API server are
// down.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/etcdview"
	"controlplane.example/playground/backend/fault"
	"controlplane.example/playground/backend/inspect"
	"controlplane.example/playground/backend/picture"
	"controlplane.example/playground/backend/podnet"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/signals"
	"controlplane.example/playground/backend/step"
	"controlplane.example/playground/backend/stream"
	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/terminal"
	"controlplane.example/playground/backend/trace"
	"controlplane.example/playground/backend/traffic"
	"controlplane.example/playground/backend/wire"
)

// Config places a sandbox.
type Config struct {
	// Dir holds all that outlives the process.
	Dir string
	// RunDir is an empty private directory with a short path, for sockets and
	// links. Run removes it.
	RunDir string
	// DockerHost is the engine that runs containers. Without one they are simulated.
	DockerHost string
	// Broker, if set, is the Unix socket on which to listen for the server's broker, which
	// then runs the containers. The launcher connects to it, and again whenever that ends.
	Broker string
	// Enclosure is set for a sandbox that has a container to itself.
	Enclosure *Enclosure
	// Programs are the names that this binary also runs as.
	Programs []string
	// Listening is called once the socket takes connections.
	Listening func()
}

// Socket is where a sandbox with this RunDir takes the server's stream.
func Socket(runDir string) string { return filepath.Join(runDir, "sandbox.sock") }

type sandbox struct {
	Config
	// ctx ends when the sandbox does.
	ctx      context.Context
	recorder *trace.Recorder
	network  *podnet.Network
	// proxySecret keeps other users of the machine off the peer links.
	proxySecret string

	lock    *os.File
	plane   *controlplane.Plane
	access  wire.Access
	api     *kubernetes.Clientset
	etcd    *clientv3.Client
	checks  map[string]check
	engine  runtime.Engine
	traffic *traffic.Client
	boot    *boot
	faults  fault.Injector
	orders  tap.Dispatcher
	// mux takes each part's routes while the sandbox starts.
	mux *http.ServeMux

	monitor   monitor
	inspector *inspect.Inspector
	steps     step.Stepper
	etcdView  *etcdview.View
	signals   *signals.History
	shells    *terminal.Shells
	site      site
	work      work
	lastError atomic.Pointer[wire.Activity]

	fleet           fleet
	changingWorkers sync.Mutex
	// recording is held while one is made, which takes much memory.
	recording sync.Mutex

	// running counts what must end before the files are let go.
	running sync.WaitGroup
	closers []io.Closer
}

// Run serves the sandbox until ctx ends, and returns once its processes have.
func Run(ctx context.Context, config Config) error {
	ctx, cancel := context.WithCancel(ctx)
	inspector := inspect.New()
	s := &sandbox{
		Config: config, ctx: ctx, mux: http.NewServeMux(), inspector: inspector,
		network: podnet.New(), boot: newBoot(), fleet: fleet{machines: map[string]*machine{}},
	}
	s.recorder = trace.NewRecorder(func(e *wire.Event) {
		inspector.Witness(e)
		s.work.witness(e)
		s.noteError(e)
	})
	defer func() {
		cancel()
		s.running.Wait()
		for _, closer := range slices.Backward(s.closers) {
			if err := closer.Close(); err != nil && !errors.Is(err, net.ErrClosed) {
				klog.ErrorS(err, "Cannot clean up")
			}
		}
		os.RemoveAll(s.RunDir)
	}()
	for _, step := range []struct {
		name string
		run  func() error
	}{
		{"lock the sandbox", s.takeLock},
		{"open the control plane's files", s.openPlane},
		{"link the programs", s.linkPrograms},
		{"start the network", s.startNetwork},
		{"make the clients", s.makeClients},
		{"start the container runtime", s.startEngine},
		{"prepare step mode", s.startSteps},
		{"prepare the inspector", s.startInspector},
		{"prepare the faults", s.startFaults},
		{"start the nodes", s.startNodes},
		{"start the add-ons", s.startAddons},
		{"prepare the terminal", s.prepareShell},
		{"prepare the editor", s.startEditor},
		{"prepare the repair tools", s.startRepairTools},
		{"watch etcd's members", s.startEtcdView},
		{"sample the signals", s.startSignals},
		{"prepare for labs", s.startSite},
		{"furnish the container", s.furnishEnclosure},
		{"mark a new cluster", s.watchWork},
		{"listen for the server", s.listen},
	} {
		if err := step.run(); err != nil {
			return fmt.Errorf("cannot %s: %w", step.name, err)
		}
	}
	s.running.Go(func() { s.recorder.Run(ctx) })
	s.running.Go(func() { picture.Follow(ctx, s.etcd, inspector.Archive, s.recorder) })
	s.running.Go(func() { s.watchStatus(ctx) })
	s.running.Go(func() { s.bootCluster(ctx) })
	s.Listening()
	<-ctx.Done()
	return nil
}

func (s *sandbox) own(closer io.Closer) { s.closers = append(s.closers, closer) }

func (s *sandbox) takeLock() (err error) {
	if s.lock, err = lock(s.Dir); err == nil {
		s.own(s.lock)
		s.own(logTo(supervisorLog(s.Dir)))
	}
	return err
}

func (s *sandbox) openPlane() (err error) {
	var preferred []controlplane.Ports
	if s.Enclosure != nil {
		preferred = append(preferred, controlplane.KubeadmPorts)
	}
	if s.plane, err = controlplane.Open(clusterDir(s.Dir), preferred...); err != nil {
		return err
	}
	s.own(s.plane.Listener)
	admin, err := s.plane.AdminKubeconfig()
	s.access = wire.Access{Kubeconfig: string(admin), Etcdctl: s.plane.EtcdctlDefaults()}
	return err
}

func (s *sandbox) serve(listener net.Listener, handler http.Handler) {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	s.own(server)
	go func() { _ = server.Serve(listener) }()
}

func (s *sandbox) serverListener() (net.Listener, error) {
	if s.Enclosure != nil {
		return s.Enclosure.Server, nil
	}
	return net.Listen("unix", Socket(s.RunDir))
}

func (s *sandbox) listen() error {
	listener, err := s.serverListener()
	if err != nil {
		return err
	}
	s.own(listener)
	routes := s.routes()
	go func() {
		for {
			conn, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			}
			if err == nil {
				go func() { _ = stream.Serve(conn, routes) }()
			}
		}
	}()
	return nil
}
