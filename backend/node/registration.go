package node

import (
	"context"
	"fmt"
	"maps"
	goruntime "runtime"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	kubeletPort = 10250
	// reportInterval is how often an unchanged status is posted. The lease is
	// the heartbeat in between.
	reportInterval = 5 * time.Minute
)

// register reports whether the Node was created or taken over before ctx ended.
// As with the kubelet, a Node deleted after that stays deleted until the agent restarts.
func (a *Agent) register(ctx context.Context) bool {
	a.nodeEvent(v1.EventTypeNormal, "Starting", "Starting kubelet.")
	converge(ctx, nil, func(ctx context.Context) (time.Duration, error) {
		if err := a.createOrAdopt(ctx); err != nil {
			return 0, fmt.Errorf("registering node %s: %w", a.cfg.Name, err)
		}
		return 0, errDone
	})
	return ctx.Err() == nil
}

func (a *Agent) createOrAdopt(ctx context.Context) error {
	nodes, fresh := a.client.CoreV1().Nodes(), a.node(time.Now())
	node, err := nodes.Get(ctx, a.cfg.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		if _, err = nodes.Create(ctx, fresh, metav1.CreateOptions{}); err == nil {
			a.announceConditions(&v1.NodeStatus{})
		}
		return err
	}
	if err != nil {
		return err
	}
	// Labels from the configuration, like --node-labels, count only at creation,
	// so that a restart does not undo a learner's changes.
	relabelled := node.DeepCopy()
	for key, value := range a.cfg.builtInLabels() {
		metav1.SetMetaDataLabel(&relabelled.ObjectMeta, key, value)
	}
	return a.postStatus(ctx, node, relabelled)
}

// keepNodeStatus posts the status when it is old, or when someone has changed
// it, as the node controller does after missing some heartbeats.
func (a *Agent) keepNodeStatus(ctx context.Context) (time.Duration, error) {
	node := a.watchedNode()
	if node == nil {
		return 0, nil
	}
	if ready := condition(&node.Status, v1.NodeReady); ready != nil {
		last := ready.LastHeartbeatTime.Time
		if left := time.Until(last.Add(reportInterval)); left > 0 && equality.Semantic.DeepEqual(a.status(&node.Status, last), node.Status) {
			return left, nil
		}
	}
	return reportInterval, a.postStatus(ctx, node, node.DeepCopy())
}

// postStatus patches the Node from old to updated, with a fresh status.
func (a *Agent) postStatus(ctx context.Context, old, updated *v1.Node) error {
	updated.Status = a.status(&old.Status, time.Now())
	patch, err := diff(old, updated)
	if err != nil {
		return err
	}
	if _, err := a.client.CoreV1().Nodes().Patch(ctx, a.cfg.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "status"); err != nil {
		return fmt.Errorf("posting the status of node %s: %w", a.cfg.Name, err)
	}
	if was := old.Status.NodeInfo.BootID; was != "" && was != a.bootID {
		a.nodeEvent(v1.EventTypeWarning, "Rebooted", fmt.Sprintf("Node %s has been rebooted, boot id: %s", a.cfg.Name, a.bootID))
	}
	a.announceConditions(&old.Status)
	return nil
}

func (a *Agent) announceConditions(before *v1.NodeStatus) {
	for _, want := range a.currentHealth().conditions() {
		if was := condition(before, want.Type); was == nil || was.Status != want.Status {
			a.nodeEvent(v1.EventTypeNormal, want.event, fmt.Sprintf("Node %s status is now: %s", a.cfg.Name, want.event))
		}
	}
}

// watchedNode returns the Node as last seen, or nil.
func (a *Agent) watchedNode() *v1.Node {
	item, _, _ := a.nodeWatch.GetStore().GetByKey(a.cfg.Name)
	node, _ := item.(*v1.Node)
	return node
}

// node is the Node to register.
func (a *Agent) node(now time.Time) *v1.Node {
	c := a.cfg
	labels := c.builtInLabels()
	maps.Copy(labels, c.Labels)
	return &v1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: c.Name, Labels: labels},
		Spec:       v1.NodeSpec{PodCIDR: c.PodCIDR.String(), PodCIDRs: []string{c.PodCIDR.String()}, Taints: c.Taints, ProviderID: c.ProviderID},
		Status:     a.status(&v1.NodeStatus{}, now),
	}
}

func (c Config) builtInLabels() map[string]string {
	return map[string]string{
		v1.LabelHostname: c.Name,
		v1.LabelOSStable: "linux", "beta.kubernetes.io/os": "linux",
		v1.LabelArchStable: goruntime.GOARCH, "beta.kubernetes.io/arch": goruntime.GOARCH,
	}
}

// status returns old with the node's own facts, keeping what others have added,
// such as extended resources and further conditions.
func (a *Agent) status(old *v1.NodeStatus, now time.Time) v1.NodeStatus {
	c := a.cfg
	s := *old.DeepCopy()
	if s.Capacity == nil {
		s.Capacity = v1.ResourceList{}
	}
	maps.Copy(s.Capacity, a.capacity())
	s.Allocatable = s.Capacity.DeepCopy()
	for _, own := range []v1.NodeAddress{{Type: v1.NodeInternalIP, Address: c.Address.String()}, {Type: v1.NodeHostName, Address: c.Name}} {
		if i := slices.IndexFunc(s.Addresses, func(a v1.NodeAddress) bool { return a.Type == own.Type }); i >= 0 {
			s.Addresses[i] = own
		} else {
			s.Addresses = append(s.Addresses, own)
		}
	}
	s.DaemonEndpoints.KubeletEndpoint.Port = kubeletPort
	s.DeclaredFeatures = []string{"RestartAllContainersOnContainerExits"}
	info := c.Runtime.Info()
	s.NodeInfo = v1.NodeSystemInfo{
		BootID: a.bootID, KubeletVersion: c.Version, ContainerRuntimeVersion: info.Name + "://" + info.Version,
		OSImage: "Control Plane Playground", OperatingSystem: "linux", Architecture: goruntime.GOARCH,
	}
	for _, want := range a.currentHealth().conditions() {
		next := want.NodeCondition
		next.LastHeartbeatTime, next.LastTransitionTime = metav1.NewTime(now), metav1.NewTime(now)
		was := condition(&s, next.Type)
		if was == nil {
			s.Conditions = append(s.Conditions, next)
			continue
		}
		if was.Status == next.Status {
			next.LastTransitionTime = was.LastTransitionTime
		}
		*was = next
	}
	return s
}

func condition(status *v1.NodeStatus, kind v1.NodeConditionType) *v1.NodeCondition {
	for i := range status.Conditions {
		if status.Conditions[i].Type == kind {
			return &status.Conditions[i]
		}
	}
	return nil
}
