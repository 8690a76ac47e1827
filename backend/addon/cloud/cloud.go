// Package cloud is the cloud controller: upstream's node, node life-cycle and
// Service controllers, on a provider whose cloud is the sandbox itself.
package cloud

import (
	"context"
	"net/netip"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/cloud-provider/controllers/node"
	"k8s.io/cloud-provider/controllers/nodelifecycle"
	"k8s.io/cloud-provider/controllers/service"
	"k8s.io/component-base/featuregate"
	"k8s.io/component-base/metrics/prometheus/controllers"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/wire"
)

const (
	// monitorPeriod is how often nodes that are not ready are looked for in the
	// cloud. It is 5 s in production.
	monitorPeriod = time.Second
	addressPeriod = 5 * time.Minute
	nodeWorkers   = 6
)

// Run runs the controllers until ctx ends. Machine finds a machine by name.
func Run(ctx context.Context, client kubernetes.Interface, machine func(name string) (controlplane.Node, bool)) error {
	factory := informers.NewSharedInformerFactory(client, 0)
	defer factory.Shutdown()
	nodes, services := factory.Core().V1().Nodes(), factory.Core().V1().Services()
	cloud := &provider{machine: machine, balancers: &balancers{services: services.Lister(), given: map[types.UID]netip.Addr{}}}
	initializer, err := node.NewCloudNodeController(nodes, client, cloud, addressPeriod, nodeWorkers, 1)
	if err != nil {
		return err
	}
	remover, err := nodelifecycle.NewCloudNodeLifecycleController(nodes, client, cloud, monitorPeriod, 1)
	if err != nil {
		return err
	}
	balancer, err := service.New(cloud, client, services, nodes, name, featuregate.NewFeatureGate())
	if err != nil {
		return err
	}
	factory.Start(ctx.Done())
	metrics := controllers.NewControllerManagerMetrics(wire.ComponentCloud)
	var running sync.WaitGroup
	running.Go(func() { initializer.RunWithContext(ctx, metrics) })
	running.Go(func() { remover.Run(ctx, metrics) })
	running.Go(func() { balancer.Run(ctx, 1, metrics) })
	running.Wait()
	return nil
}
