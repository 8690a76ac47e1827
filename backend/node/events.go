package node

import (
	"context"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
)

// recordEvents gives the node its recorder, and returns what stops it. Events
// from before registration wait in the recorder's bounded queue.
func (a *Agent) recordEvents(ctx context.Context) (stop func()) {
	// client-go's budget of 25 events for an object, then one in five minutes, would
	// go silent within a minute of our faster back-off.
	broadcaster := record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{BurstSize: 50, QPS: 0.1}))
	broadcaster.StartRecordingToSink(eventSink{ctx: ctx, open: a.registered, api: a.client.CoreV1()})
	a.shared.Events = broadcaster.NewRecorder(scheme.Scheme, v1.EventSource{Component: "kubelet", Host: a.cfg.Name})
	return broadcaster.Shutdown
}

func (a *Agent) nodeEvent(severity, reason, message string) {
	// kubectl describe finds a node's events by its name in place of a UID.
	about := &v1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: a.cfg.Name, UID: types.UID(a.cfg.Name)}
	a.shared.Events.Event(about, severity, reason, message)
}

// eventSink differs from client-go's in that it discards events once ctx has ended.
type eventSink struct {
	ctx  context.Context
	open <-chan struct{}
	api  corev1.EventsGetter
}

func (s eventSink) Create(event *v1.Event) (*v1.Event, error) {
	return s.send(event, func(ctx context.Context, api corev1.EventInterface) (*v1.Event, error) {
		return api.Create(ctx, event, metav1.CreateOptions{})
	})
}

func (s eventSink) Update(event *v1.Event) (*v1.Event, error) {
	return s.send(event, func(ctx context.Context, api corev1.EventInterface) (*v1.Event, error) {
		return api.Update(ctx, event, metav1.UpdateOptions{})
	})
}

func (s eventSink) Patch(event *v1.Event, patch []byte) (*v1.Event, error) {
	return s.send(event, func(ctx context.Context, api corev1.EventInterface) (*v1.Event, error) {
		return api.Patch(ctx, event.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	})
}

func (s eventSink) send(event *v1.Event, write func(context.Context, corev1.EventInterface) (*v1.Event, error)) (*v1.Event, error) {
	if !await(s.ctx, s.open) {
		return event, nil
	}
	ctx, cancel := context.WithTimeout(s.ctx, requestTimeout)
	defer cancel()
	stored, err := write(ctx, s.api.Events(event.Namespace))
	if s.ctx.Err() != nil {
		return event, nil
	}
	return stored, err
}
