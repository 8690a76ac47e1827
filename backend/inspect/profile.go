package inspect

import (
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	"controlplane.example/playground/backend/archive"
	"controlplane.example/playground/backend/wire"
)

// about is keyed by program. The last paragraph says what its absence means, or where it runs.
var about = map[string][]string{
	"etcd": {
		"etcd is the cluster's only memory. Each object is one key, and each write gets the next revision.",
		"A write counts once a majority of the members has it on disk. Without a majority, the API can neither write nor read.",
	},
	wire.ComponentAPIServer: {
		"The API server is the only component that talks to etcd. It checks each request, stores the result, and tells everyone who watches.",
		"Without it nothing can change, but running containers and Service rules carry on.",
	},
	wire.ComponentScheduler: {
		"The scheduler watches for pods that have no node. It filters the nodes, scores those that fit, and posts a Binding.",
		"Without it new pods stay Pending, with no events. Pods that have a node are not affected.",
	},
	wire.ComponentControllerManager: {
		"The controller manager runs dozens of loops. Each compares what a spec asks for with what exists, and writes the difference.",
		"Without it a Deployment is stored but gets no pods, and nobody notices a lost node.",
	},
	wire.AnyKubelet: {
		"The kubelet watches for pods that are bound to its node, runs their containers, and reports their status.",
		"It renews a Lease as its heartbeat. This one is the playground's own, and not upstream's.",
	},
	wire.ComponentClient: {
		"Anything outside the cluster that calls the API server: the editor, kubectl in the terminal, or your own kubectl and Helm.",
		"Only writes are drawn. Reads such as kubectl get change nothing.",
	},
	wire.ComponentCloud: {
		"The cloud controller gives each new Node its zone, deletes a Node whose machine is gone, and gives a LoadBalancer Service its address. The storage provisioner, which makes a volume for each claim, is drawn here too.",
		"Both run inside the playground, so they have no pod.",
	},
	wire.ComponentNetwork: {
		"Each node's proxy follows Services and EndpointSlices, and passes a connection to a Service on to one of its ready pods. Cluster DNS and NetworkPolicy are drawn here too. Traffic between pods never passes the API server.",
		"One card stands for all nodes. It runs inside the playground, so it has no pod.",
	},
}

// Profile describes a program, or with [wire.AnyKubelet] the agent of a node. It has
// no About for a program that is not known.
func (in *Inspector) Profile(program, node string) wire.Profile {
	profile := wire.Profile{About: about[program]}
	prefix, name := "kube-system/"+program, program
	switch program {
	case wire.AnyKubelet:
		prefix, name = "kube-node-lease/"+node, node
	case wire.ComponentAPIServer:
		prefix, name = "kube-system/apiserver-", ""
	}
	for _, f := range in.under(archive.Prefix + "leases/" + prefix) {
		if name != "" && f.GetName() != name {
			continue
		}
		spec := as[coordinationv1.Lease](f.Unstructured).Spec
		lease := wire.Lease{
			Link: f.link(), Holder: ptr.Deref(spec.HolderIdentity, ""),
			Seconds: int(ptr.Deref(spec.LeaseDurationSeconds, 0)), Transitions: int(ptr.Deref(spec.LeaseTransitions, 0)),
		}
		if spec.RenewTime != nil {
			lease.Renewed = spec.RenewTime.Time
		}
		profile.Leases = append(profile.Leases, lease)
	}
	return profile
}
