package cloud

import (
	"context"

	v1 "k8s.io/api/core/v1"
	cloudprovider "k8s.io/cloud-provider"

	"controlplane.example/playground/backend/controlplane"
)

const name = "playground"

// ProviderID names a machine to the cloud controller.
func ProviderID(machine string) string { return name + "://" + machine }

type provider struct {
	machine   func(name string) (controlplane.Node, bool)
	balancers *balancers
}

func (p *provider) Initialize(cloudprovider.ControllerClientBuilder, <-chan struct{}) {}
func (p *provider) LoadBalancer() (cloudprovider.LoadBalancer, bool)                  { return p.balancers, true }
func (p *provider) InstancesV2() (cloudprovider.InstancesV2, bool)                    { return p, true }
func (p *provider) Instances() (cloudprovider.Instances, bool)                        { return nil, false }
func (p *provider) Zones() (cloudprovider.Zones, bool)                                { return nil, false }
func (p *provider) Clusters() (cloudprovider.Clusters, bool)                          { return nil, false }
func (p *provider) Routes() (cloudprovider.Routes, bool)                              { return nil, false }
func (p *provider) ProviderName() string                                              { return name }
func (p *provider) HasClusterID() bool                                                { return true }

// InstanceExists leaves alone a Node that a learner made by hand, with no provider ID.
func (p *provider) InstanceExists(_ context.Context, node *v1.Node) (bool, error) {
	_, exists := p.machine(node.Name)
	return exists || node.Spec.ProviderID != ProviderID(node.Name), nil
}

func (p *provider) InstanceShutdown(context.Context, *v1.Node) (bool, error) { return false, nil }

func (p *provider) InstanceMetadata(_ context.Context, node *v1.Node) (*cloudprovider.InstanceMetadata, error) {
	machine, exists := p.machine(node.Name)
	if !exists {
		return nil, cloudprovider.InstanceNotFound
	}
	return &cloudprovider.InstanceMetadata{
		ProviderID: ProviderID(machine.Name), Region: name, Zone: machine.Zone,
		NodeAddresses: []v1.NodeAddress{{Type: v1.NodeInternalIP, Address: machine.Address.String()}, {Type: v1.NodeHostName, Address: machine.Name}},
	}, nil
}
