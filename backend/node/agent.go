// Package node is the playground's kubelet: it registers a Node and runs the
// pods bound to it, on any [runtime.Runtime].
//
//	registration.go  the Node and its status; health.go, its conditions; lease.go, its lease
//	pods.go          one worker for each pod from the API or from a file
//	admission.go     which pods the node takes, also after a resize
//	relist.go        lost sandboxes, and a runtime that is down or hangs
//	pressure.go      eviction; usage.go, what containers use
//	publisher.go     a worker's status, delivered to the API
//	link.go          the way to the API server; trouble.go, the faults of a node
//	mirror.go        the API's copies of static pods
//	server.go        the kubelet's HTTPS API; streams.go, exec, attach and port-forward
//
// Package pod holds the life cycle itself. Static pods, their status and all
// logs work while the API server is down. A pod from the API never runs on the
// host runtime, and the agent dials nothing on the host but the API server.
package node

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	kruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/connrotation"

	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/node/ipam"
	"controlplane.example/playground/backend/node/manifest"
	"controlplane.example/playground/backend/node/object"
	"controlplane.example/playground/backend/node/pod"
	"controlplane.example/playground/backend/runtime"
	"controlplane.example/playground/backend/tap"
)

// Config describes one node.
type Config struct {
	Name string
	// Address and PodCIDR are cluster addresses, which are never dialled on the host.
	Address netip.Addr
	PodCIDR netip.Prefix
	// Labels must be ones that NodeRestriction lets a node give itself. Taints
	// apply only when the Node is created.
	Labels   map[string]string
	Taints   []v1.Taint
	Capacity v1.ResourceList
	// ProviderID, if set, names the machine to the cloud controller.
	ProviderID string
	// ClusterDNS is the name server of the domain cluster.local.
	ClusterDNS netip.Addr
	// Version is reported as the kubelet's.
	Version string

	// API carries the node's own identity, system:node:NAME.
	API *rest.Config
	// APIUp is closed once the API server first answers. No request precedes it.
	APIUp <-chan struct{}

	// Runtime runs pods from the API, and static pods that HostRuntime does not claim.
	Runtime runtime.Runtime
	// Dial, if set, connects from the node to a TCP port in the cluster, for a probe
	// or hook that names another host than its pod.
	Dial func(context.Context, netip.AddrPort) (net.Conn, error)
	// ManifestDir, if set, holds static pod manifests and is watched.
	ManifestDir string
	// HostRuntime, if set, runs the static pods for which IsHostPod is true.
	HostRuntime runtime.Runtime
	IsHostPod   func(*v1.Pod) bool
	// LogDir is this node's alone. Only the logs of host pods outlive a run.
	LogDir string

	// Listener and TLS serve the kubelet API, and Run closes the listener. Anyone
	// who completes the handshake is trusted.
	Listener net.Listener
	TLS      *tls.Config

	// Observe, if set, receives each step taken on a pod. It must not block.
	Observe func(tap.Action)
}

func (c Config) validate() error {
	switch {
	case c.Name == "":
		return errors.New("it has no name")
	case !c.Address.IsValid():
		return errors.New("it has no address")
	case c.API == nil || c.APIUp == nil:
		return errors.New("it needs API and APIUp")
	case c.Runtime == nil:
		return errors.New("it has no runtime")
	case (c.HostRuntime == nil) != (c.IsHostPod == nil):
		return errors.New("it needs both HostRuntime and IsHostPod, or neither")
	case c.LogDir == "":
		return errors.New("it has no log directory")
	case c.Listener == nil || c.TLS == nil:
		return errors.New("it needs Listener and TLS")
	}
	return nil
}

// Agent is one node. Its methods are safe for concurrent use.
type Agent struct {
	cfg    Config
	client kubernetes.Interface
	// leaseClient has a timeout, which would cut the watches of client short.
	leaseClient kubernetes.Interface
	link        link
	// callers are the connections to the kubelet's port.
	callers *connrotation.ConnectionTracker
	shared  *pod.Node
	bootID  string

	// podWatch holds the pods bound to this node, nodeWatch its Node, and
	// serviceWatch the Services that become variables.
	podWatch, nodeWatch, serviceWatch                                    cache.SharedInformer
	podsChanged, mirrorsChanged, nodeChanged, pressureChanged, restarted signal
	registered                                                           chan struct{}
	tasks                                                                sync.WaitGroup

	size      atomic.Pointer[v1.ResourceList]
	resized   atomic.Bool
	troubles  latest.Value[Troubles]
	relisting latest.Value[relisting]

	mu        sync.Mutex
	ended     bool
	health    health
	manifests []manifest.File
	// pods holds the pods that the API or a manifest lists. Only runPods changes it.
	pods map[podKey]*managedPod
}

// New validates cfg and starts nothing.
func New(cfg Config) (*Agent, error) {
	a, err := newAgent(cfg)
	if err != nil {
		return nil, fmt.Errorf("node %q: %w", cfg.Name, err)
	}
	return a, nil
}

func newAgent(cfg Config) (*Agent, error) {
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	addresses, err := ipam.New(cfg.PodCIDR)
	if err != nil {
		return nil, err
	}
	if cfg.Observe == nil {
		cfg.Observe = func(tap.Action) {}
	}
	a := &Agent{
		cfg: cfg, bootID: string(uuid.NewUUID()), callers: connrotation.NewConnectionTracker(),
		podsChanged: newSignal(), mirrorsChanged: newSignal(), nodeChanged: newSignal(), pressureChanged: newSignal(), restarted: newSignal(),
		registered: make(chan struct{}),
		pods:       map[podKey]*managedPod{},
	}
	api, err := a.link.open(cfg.API, cfg.Version)
	if err != nil {
		return nil, err
	}
	client, err := kubernetes.NewForConfig(api)
	if err != nil {
		return nil, err
	}
	api.Timeout = leaseTimeout
	if a.leaseClient, err = kubernetes.NewForConfig(api); err != nil {
		return nil, err
	}
	a.client, a.shared = client, &pod.Node{
		Name: cfg.Name, Address: cfg.Address, ClusterDNS: cfg.ClusterDNS, Dial: cfg.Dial, MountProblem: a.mountProblem,
		Addresses: addresses, API: client.CoreV1(), Objects: object.NewCache(client.CoreV1()), Observe: cfg.Observe,
	}
	a.size.Store(new(cfg.Capacity.DeepCopy()))
	a.shared.Object, a.shared.Services = a.currentNode, a.services
	withAddress := fields.OneTermNotEqualSelector("spec.clusterIP", v1.ClusterIPNone)
	a.serviceWatch = cache.NewSharedInformer(cache.NewListWatchFromClient(client.CoreV1().RESTClient(), "services", v1.NamespaceAll, withAddress), &v1.Service{}, 0)
	if a.podWatch, err = a.newWatch("pods", &v1.Pod{}, "spec.nodeName", a.podsChanged, a.mirrorsChanged); err != nil {
		return nil, err
	}
	a.nodeWatch, err = a.newWatch("nodes", &v1.Node{}, "metadata.name", a.nodeChanged, a.mirrorsChanged)
	return a, err
}

// newWatch follows the objects whose field is the node's name, and raises the
// signals at every change.
func (a *Agent) newWatch(resource string, example kruntime.Object, field string, signals ...signal) (cache.SharedInformer, error) {
	source := cache.NewListWatchFromClient(a.client.CoreV1().RESTClient(), resource, v1.NamespaceAll, fields.OneTermEqualSelector(field, a.cfg.Name))
	informer := cache.NewSharedInformer(source, example, 0)
	raise := func(any) {
		for _, s := range signals {
			s.raise()
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: raise, UpdateFunc: func(_, changed any) { raise(changed) }, DeleteFunc: raise,
	})
	return informer, err
}

func (a *Agent) services() (all []*v1.Service) {
	for _, item := range a.serviceWatch.GetStore().List() {
		all = append(all, item.(*v1.Service))
	}
	return all
}

// Run may be called once. When ctx ends it stops all containers together, within
// [pod.ShutdownGrace], removes their sandboxes, and leaves the API as it is, like a
// machine losing power.
func (a *Agent) Run(ctx context.Context) error {
	if err := os.RemoveAll(filepath.Join(a.cfg.LogDir, podLogs)); err != nil {
		_ = a.cfg.Listener.Close()
		return fmt.Errorf("node %q: clearing old logs: %w", a.cfg.Name, err)
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, a.hangUp)
	defer a.Reconnect()
	defer a.recordEvents(ctx)()
	defer a.tasks.Wait()
	defer cancel()

	if a.cfg.ManifestDir != "" {
		// Unless the files are read first, every mirror pod could look like an orphan.
		a.setManifests(manifest.Read(a.cfg.ManifestDir, a.cfg.Name))
		a.tasks.Go(func() { manifest.Watch(ctx, a.cfg.ManifestDir, a.cfg.Name, a.setManifests) })
	}
	a.tasks.Go(func() { a.runPods(ctx) })
	a.tasks.Go(func() { a.runRelist(ctx) })
	a.tasks.Go(func() { a.join(ctx) })
	if err := a.serve(ctx); err != nil {
		return fmt.Errorf("node %q: serving the kubelet API: %w", a.cfg.Name, err)
	}
	return nil
}

// join starts everything that needs the API server.
func (a *Agent) join(ctx context.Context) {
	if !await(ctx, a.cfg.APIUp) || !a.register(ctx) {
		return
	}
	a.tasks.Go(func() {
		for await(ctx, a.restarted) && a.register(ctx) {
			a.retryPods()
		}
	})
	a.tasks.Go(func() { a.renewLease(ctx) })
	watches := []cache.SharedInformer{a.podWatch, a.nodeWatch, a.serviceWatch}
	for _, watch := range watches {
		a.tasks.Go(func() { watch.RunWithContext(ctx) })
	}
	for _, watch := range watches {
		if !await(ctx, watch.HasSyncedChecker().Done()) {
			return
		}
	}
	close(a.registered)
	a.podsChanged.raise()
	a.tasks.Go(func() { converge(ctx, a.nodeChanged, a.keepNodeStatus) })
	a.tasks.Go(func() { converge(ctx, a.pressureChanged, (&pressureMonitor{agent: a}).check) })
	mirrors := &mirrors{agent: a, written: map[string]time.Time{}}
	converge(ctx, a.mirrorsChanged, mirrors.reconcile)
}

// Registered is closed once this run has posted the Node as Ready and knows its pods.
func (a *Agent) Registered() <-chan struct{} { return a.registered }

func (a *Agent) isRegistered() bool {
	select {
	case <-a.registered:
		return true
	default:
		return false
	}
}
