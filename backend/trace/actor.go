package trace

import (
	"strings"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/wire"
)

// ActorOf names the actor behind a user, and the component that it lives in.
func ActorOf(user string) (actor, component string) {
	switch user {
	case "":
		return "unknown", wire.ComponentClient
	case "system:apiserver":
		return wire.ComponentAPIServer, wire.ComponentAPIServer
	case "system:" + wire.ComponentScheduler, "system:" + wire.ComponentControllerManager:
		name := strings.TrimPrefix(user, "system:")
		return name, name
	case controlplane.OwnUser(controlplane.Provisioner):
		return controlplane.Provisioner, wire.ComponentCloud
	case controlplane.OwnUser(wire.ComponentSupervisor), controlplane.OwnUser(wire.ComponentCloud), controlplane.OwnUser(wire.ComponentNetwork):
		name := strings.TrimPrefix(user, controlplane.OwnUser(""))
		return name, name
	}
	if node, ok := strings.CutPrefix(user, "system:node:"); ok {
		return node, node
	}
	if account, ok := strings.CutPrefix(user, "system:serviceaccount:kube-system:"); ok && isController(account) {
		return account, wire.ComponentControllerManager
	}
	return user, wire.ComponentClient
}

// isController reports whether a service account in kube-system is named as the
// controller manager names its own.
func isController(account string) bool {
	for _, ending := range []string{"-controller", "-collector", "-publisher", "-cleaner", "-binder", "-autoscaler"} {
		if strings.HasSuffix(account, ending) {
			return true
		}
	}
	return false
}
