package trace

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"controlplane.example/playground/backend/wire"
)

// summarize words an event as one plain sentence. Node agents word their own.
func summarize(e *wire.Event) string {
	switch {
	case e.Stage == wire.StageWatch:
		var names []string
		for _, receiver := range e.Watch.Receivers {
			names = append(names, componentName(receiver))
		}
		return fmt.Sprintf("The API server sends the change to %s to its watchers: %s.", objectName(e), list(names))
	case e.Stage == wire.StageSchedule:
		return summarizeSchedule(e)
	case e.Code != 0:
		return summarizeStop(e)
	}
	switch e.Stage {
	case wire.StageAuthenticate:
		return fmt.Sprintf("%s asks to %s, and is identified as %s.", capital(caller(e)), intent(e), e.User.Name)
	case wire.StageFlowControl:
		if e.Flow != nil {
			return fmt.Sprintf("Flow control lets the request in at priority level %s.", e.Flow.Level)
		}
		return "Flow control lets the request in."
	case wire.StageAuthorize:
		return fmt.Sprintf("Authorization allows %s to %s.", actorName(e), intent(e))
	case wire.StageMutate:
		if patched := pluginsWith(e, wire.OutcomePatched); patched != "" {
			return fmt.Sprintf("Mutating admission changes %s, through %s.", objectName(e), patched)
		}
		return fmt.Sprintf("Mutating admission leaves %s as it is.", objectName(e))
	case wire.StageValidate:
		return fmt.Sprintf("Validation finds nothing wrong with the fields of %s.", objectName(e))
	case wire.StageAdmit:
		return fmt.Sprintf("Validating admission has no objection to %s.", objectName(e))
	default:
		return summarizeStore(e)
	}
}

func summarizeStore(e *wire.Event) string {
	switch {
	case e.Outcome == wire.OutcomeSkipped:
		return fmt.Sprintf("Nothing is written to etcd for %s: %s.", objectName(e), e.Message)
	case e.Request == "":
		return fmt.Sprintf("etcd commits a change to %s at revision %d, for which no API request was seen.", e.Store.Key, e.Store.Revision)
	}
	var deed string
	switch {
	case e.Store.Deleted:
		deed = "removes %s"
	case e.Subresource == "binding":
		deed = "binds %s to its node"
	case e.Subresource == "status":
		deed = "reports the status of %s"
	case e.Subresource == "scale":
		deed = "scales %s"
	case e.Store.Marked:
		deed = "marks %s for deletion"
	case e.Subresource == "eviction", strings.HasPrefix(e.Verb, "delete"):
		deed = "updates %s on the way to deleting it"
	case e.Store.Created:
		deed = "creates %s"
	default:
		deed = "writes %s"
	}
	return fmt.Sprintf("%s %s, and etcd commits that at revision %d.", capital(caller(e)), fmt.Sprintf(deed, objectName(e)), e.Store.Revision)
}

var checkpoints = map[wire.Stage]string{
	wire.StageAuthenticate: "Authentication", wire.StageFlowControl: "Flow control", wire.StageAuthorize: "Authorization",
	wire.StageMutate: "Mutating admission", wire.StageValidate: "Validation", wire.StageAdmit: "Validating admission",
	wire.StageStore: "Storage",
}

func summarizeStop(e *wire.Event) string {
	checkpoint := checkpoints[e.Stage]
	if plugin := pluginsWith(e, wire.OutcomeRefused); plugin != "" {
		checkpoint += " (" + plugin + ")"
	}
	switch {
	case e.Stage == wire.StageStore && e.Subresource == "eviction" && e.Code == http.StatusTooManyRequests:
		return fmt.Sprintf("A disruption budget refuses to let %s %s.", caller(e), intent(e))
	case e.Code == http.StatusConflict && strings.HasPrefix(e.Message, "Apply failed with"):
		return fmt.Sprintf("Another manager owns fields of %s that %s wants to change, so the apply is refused.", objectName(e), caller(e))
	case e.Code == http.StatusConflict && (e.Verb == "update" || e.Verb == "patch") && e.Component != wire.ComponentClient:
		return fmt.Sprintf("%s worked from an outdated copy of %s, so the write is turned down and it looks again.", capital(caller(e)), objectName(e))
	case e.Outcome == wire.OutcomeFailed:
		return fmt.Sprintf("%s fails when %s asks to %s.", checkpoint, caller(e), intent(e))
	}
	return fmt.Sprintf("%s refuses to let %s %s.", checkpoint, caller(e), intent(e))
}

func summarizeSchedule(e *wire.Event) string {
	fit := 0
	for _, node := range e.Placement.Nodes {
		if node.Outcome == wire.OutcomeOK {
			fit++
		}
	}
	switch tried := len(e.Placement.Nodes); {
	case e.Outcome != wire.OutcomeOK:
		return fmt.Sprintf("The scheduler finds no node for %s, which stays Pending.", objectName(e))
	case tried == 1:
		return fmt.Sprintf("The scheduler tries only %s for %s, and it fits.", e.Placement.Node, objectName(e))
	case fit == 1:
		return fmt.Sprintf("The scheduler picks %s for %s: it is the only one of %d nodes that fits.", e.Placement.Node, objectName(e), tried)
	default:
		return fmt.Sprintf("The scheduler picks %s for %s: %d of %d nodes fit, and none scores higher.", e.Placement.Node, objectName(e), fit, tried)
	}
}

// Intention words a write that has not been made yet.
func Intention(e *wire.Event) string {
	return fmt.Sprintf("%s is about to %s.", capital(caller(e)), intent(e))
}

// Author names who made a write.
func Author(e *wire.Event) string {
	if e.Component == wire.ComponentClient {
		return caller(e) + " as " + e.Actor
	}
	return actorName(e)
}

// intent completes "asks to …".
func intent(e *wire.Event) string {
	switch {
	case e.Subresource == "binding":
		return "bind " + objectName(e)
	case e.Subresource == "eviction":
		return "evict " + objectName(e)
	case e.Subresource != "":
		return fmt.Sprintf("%s the %s of %s", e.Verb, e.Subresource, objectName(e))
	case e.Verb == "deletecollection":
		return "delete a set of " + e.Object.Kind + " objects"
	}
	return e.Verb + " " + objectName(e)
}

func objectName(e *wire.Event) string {
	switch {
	case e.Object == nil:
		return "an object"
	case e.Object.Name == "" && e.Verb == "deletecollection":
		return "any " + e.Object.Kind
	case e.Object.Name == "":
		return "a new " + e.Object.Kind
	}
	return e.Object.Kind + " " + e.Object.Name
}

// caller names a client by its program, and a part of the cluster by its role.
func caller(e *wire.Event) string {
	switch {
	case e.Component != wire.ComponentClient:
		return actorName(e)
	case e.Client == "editor":
		return "the editor"
	}
	return cmp.Or(e.Client, "a client")
}

var controllerNames = strings.NewReplacer(
	"deployment", "Deployment", "replicaset", "ReplicaSet", "statefulset", "StatefulSet", "daemon-set", "DaemonSet",
	"endpointslice", "EndpointSlice", "cronjob", "CronJob", "job", "Job", "generic-", "", "-", " ")

func actorName(e *wire.Event) string {
	switch e.Component {
	case wire.ComponentClient:
		return e.Actor
	case e.Actor:
		return componentName(e.Component)
	}
	return "the " + controllerNames.Replace(e.Actor)
}

func componentName(component string) string {
	switch component {
	case wire.ComponentClient:
		return "a client"
	case wire.ComponentAPIServer:
		return "the API server itself"
	case wire.ComponentScheduler:
		return "the scheduler"
	case wire.ComponentControllerManager:
		return "the controller manager"
	case wire.ComponentCloud:
		return "the cloud controller"
	case wire.ComponentNetwork:
		return "the pod network"
	case wire.ComponentEtcd:
		return "a direct write to etcd"
	case wire.ComponentSupervisor:
		return "the playground"
	}
	return "the kubelet on " + component
}

func pluginsWith(e *wire.Event, outcome wire.Outcome) string {
	var names []string
	for _, plugin := range e.Plugins {
		if plugin.Outcome == outcome {
			names = append(names, plugin.Name)
		}
	}
	return list(names)
}

func list(names []string) string {
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

// capital raises an opening article, and leaves a name such as kubectl alone.
func capital(phrase string) string {
	if strings.HasPrefix(phrase, "the ") || strings.HasPrefix(phrase, "a ") {
		return strings.ToUpper(phrase[:1]) + phrase[1:]
	}
	return phrase
}
