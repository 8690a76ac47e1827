package node

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/apimachinery/lease"
	"k8s.io/utils/clock"
)

const (
	// The kubelet's lease lasts 40 s and is renewed every 10 s. Ours must be renewed
	// several times within the node controller's shortened grace period.
	leaseSeconds  = 12
	leaseInterval = 3 * time.Second
	leaseTimeout  = 2 * leaseInterval
	// A renewal is prepared this early, and then waits for the beat.
	leaseLead = 500 * time.Millisecond
)

// firstBeat starts the rhythm that all agents of a process share. Renewals are most of an
// idle cluster's writes, and etcd commits those that come together with one fsync.
var firstBeat = time.Now()

func (a *Agent) renewLease(ctx context.Context) {
	prepare := func(l *coordinationv1.Lease) error {
		if len(l.OwnerReferences) == 0 {
			return a.ownLease(ctx, l)
		}
		// A retry is not held up, and an agent that is out of step gains on the beat each time.
		if left := leaseInterval - time.Since(firstBeat)%leaseInterval; left < 2*leaseLead {
			select {
			case <-time.After(left):
			case <-ctx.Done():
			}
			l.Spec.RenewTime = new(metav1.NowMicro())
		}
		return nil
	}
	lease.NewController(clock.RealClock{}, a.leaseClient, a.cfg.Name, leaseSeconds, nil, leaseInterval-leaseLead, a.cfg.Name, v1.NamespaceNodeLease, prepare).Run(ctx)
}

// ownLease makes the Node its lease's owner, so that the two are collected together.
func (a *Agent) ownLease(ctx context.Context, l *coordinationv1.Lease) error {
	node, err := a.client.CoreV1().Nodes().Get(ctx, a.cfg.Name, metav1.GetOptions{})
	if err == nil {
		l.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}}
	}
	return err
}
