package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	sandboxes "controlplane.example/playground/backend/launcher"
	"controlplane.example/playground/backend/launcher/container"
	"controlplane.example/playground/backend/launcher/pod"
)

// clusterSeats is the default of --seats on Kubernetes, where the server may not see the nodes.
const clusterSeats = 30

// clusterOptions put the sandboxes on Kubernetes.
type clusterOptions struct {
	namespace, kubeconfig, storageClass string
	flags                               *pflag.FlagSet
}

func (o *clusterOptions) register(flags *pflag.FlagSet) {
	o.flags = flags
	flags.StringVar(&o.namespace, "kube-namespace", "", "run the sandboxes as Pods in this namespace, which docker/kubernetes/seats.yaml prepares, and not on Docker")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", "the cluster of --kube-namespace (default: the one that this runs in)")
	flags.StringVar(&o.storageClass, "storage-class", "", "the StorageClass of the sandboxes' volumes on Kubernetes (default: the cluster's)")
}

func (o *clusterOptions) check(pods string) error {
	switch {
	case o.namespace == "" && o.kubeconfig+o.storageClass != "":
		return errors.New("--kubeconfig and --storage-class need --kube-namespace")
	case o.namespace != "" && o.flags.Changed("pods") && pods != "sim":
		return errors.New("with --kube-namespace a seat's pods are always simulated; leave --pods out")
	}
	return nil
}

// api never takes the user's current context, which may be any cluster.
func (o *clusterOptions) api() (*rest.Config, error) {
	if o.kubeconfig != "" {
		return clientcmd.BuildConfigFromFlags("", o.kubeconfig)
	}
	config, err := rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		err = errors.New("outside a cluster, --kube-namespace needs --kubeconfig")
	}
	return config, err
}

// fleet takes from common the settings that both launchers have.
func (o *clusterOptions) fleet(ctx context.Context, common container.Config) (sandboxes.Fleet, machine, error) {
	api, err := o.api()
	if err != nil {
		return nil, machine{}, err
	}
	fleet, err := pod.New(pod.Config{
		API: api, Namespace: o.namespace, StorageClass: o.storageClass,
		Instance: common.Instance, Image: common.Image, RuntimeClass: common.Runtime, Limits: common.Limits,
	})
	if err == nil {
		err = fleet.Check(ctx)
	}
	return fleet, machine{about: fmt.Sprintf("Kubernetes at %s, in the namespace %s", api.Host, o.namespace), assumed: clusterSeats}, err
}
