package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/fault"
	"controlplane.example/playground/backend/fault/disk"
	"controlplane.example/playground/backend/wire"
)

const (
	// wholeEtcd is the target that means every member.
	wholeEtcd     = controlplane.Etcd
	faultSlowDisk = "slow-disk"
	// memberPatience is how long a member gets for one small request.
	memberPatience = 3 * time.Second
)

var errNoQuorum = errors.New("etcd has no leader with a quorum; heal that first")

func (s *sandbox) memberTargets() []string { return componentNames(s.plane.Members()) }

func (s *sandbox) membersOrAll() []string { return append(s.memberTargets(), wholeEtcd) }

func covers(f wire.Fault, member string) bool { return f.Target == member || f.Target == wholeEtcd }

func whom(f wire.Fault) string {
	if f.Target == wholeEtcd {
		return "every etcd member"
	}
	return f.Target
}

func (s *sandbox) etcdFaults() []fault.Definition {
	return slices.Concat(s.linkFaults(), []fault.Definition{{
		FaultKind: wire.FaultKind{
			Name: faultSlowDisk, Layer: etcdLayer, Summary: "Holds each real fsync of a member, or of all members, in the kernel. Linux only.",
			Options: []wire.FaultOption{{Name: "delay", Help: "added to each fsync", Default: "200ms", Min: "1ms", Max: "10s"}},
		},
		Targets: s.membersOrAll, Inject: s.slowDisk, Heal: s.sendFaultOrders,
		Prepare: func(context.Context, *wire.Fault) error { return disk.Supported() },
		Tell: func(f wire.Fault) string {
			return fmt.Sprintf("Each fsync of %s takes %s more.", whom(f), f.Options["delay"])
		},
	}, s.wipeFault(), s.fillFault(), {
		FaultKind: wire.FaultKind{Name: "compact", Layer: etcdLayer, Summary: "Discards all of etcd's history. Every key keeps its current value."},
		Targets:   onlyTarget(wholeEtcd), Tell: sentence("has discarded its history: no earlier revision can be read or watched from."),
		Inject: func(ctx context.Context, _ wire.Fault) error { return s.withLeader(ctx, compactHistory) },
	}, {
		FaultKind: wire.FaultKind{Name: "move-leader", Layer: etcdLayer, Summary: "Has the leader hand over to this member."},
		Targets:   s.memberTargets, Tell: sentence("is made the leader."), Inject: s.moveLeader,
	}})
}

func (s *sandbox) slowDisk(ctx context.Context, f wire.Fault) error {
	_ = s.sendFaultOrders(ctx, f)
	patient, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	err := awaitEffect(patient, func() bool {
		set, _ := s.faults.Standing.Get()
		// One that does not run now obeys once it does.
		return !slices.ContainsFunc(s.plane.Members(), func(c controlplane.Component) bool {
			pid := s.pid(c)
			return covers(f, c.Name) && pid != 0 && !set.Has(faultFreeze, c.Name) && !disk.Slowed(pid)
		})
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("a member could not slow its disk; its log says why")
	}
	return err
}

func compactHistory(ctx context.Context, etcd *clientv3.Client) error {
	now, err := etcd.Get(ctx, "/")
	if err == nil {
		_, err = etcd.Compact(ctx, now.Header.Revision, clientv3.WithCompactPhysical())
	}
	if errors.Is(err, rpctypes.ErrCompacted) {
		return nil
	}
	return err
}

func (s *sandbox) moveLeader(ctx context.Context, f wire.Fault) error {
	next, err := s.memberStatus(ctx, s.faultTarget(f.Target))
	switch {
	case err != nil:
		return err
	case next.Leader == next.Header.MemberId:
		return errors.New("it is the leader already")
	}
	ctx, cancel := context.WithTimeout(ctx, 3*memberPatience)
	defer cancel()
	err = s.withLeader(ctx, func(ctx context.Context, etcd *clientv3.Client) error {
		_, err := etcd.MoveLeader(ctx, next.Header.MemberId)
		return err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("it did not win its election; it may be cut off, or behind")
	}
	return err
}

// withMember lends a client that calls one member and no other.
func (s *sandbox) withMember(ctx context.Context, c controlplane.Component, use func(context.Context, *clientv3.Client) error) error {
	if s.pid(c) == 0 {
		return fmt.Errorf("%s is not running", c.Name)
	}
	secure, err := s.plane.TLS(controlplane.EtcdClient, controlplane.EtcdCA)
	if err != nil {
		return err
	}
	etcd, err := clientv3.New(clientv3.Config{Endpoints: []string{s.plane.Ports.URL(c)}, TLS: secure, Logger: zap.NewNop(), DialOptions: []grpc.DialOption{reconnect}})
	if err != nil {
		return err
	}
	defer etcd.Close()
	return use(ctx, etcd)
}

// askMember is withMember for a request that a healthy member answers at once.
func (s *sandbox) askMember(ctx context.Context, c controlplane.Component, ask func(context.Context, *clientv3.Client) error) error {
	ctx, cancel := context.WithTimeout(ctx, memberPatience)
	defer cancel()
	err := s.withMember(ctx, c, ask)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%s does not answer", c.Name)
	}
	return err
}

func (s *sandbox) memberStatus(ctx context.Context, c controlplane.Component) (status *clientv3.StatusResponse, err error) {
	err = s.askMember(ctx, c, func(ctx context.Context, etcd *clientv3.Client) (err error) {
		status, err = etcd.Status(ctx, etcd.Endpoints()[0])
		return err
	})
	return status, err
}

// findLeader returns the member that leads a quorum, and waits out an election.
func (s *sandbox) findLeader(ctx context.Context) (controlplane.Component, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*memberPatience)
	defer cancel()
	members := s.plane.Members()
	leaders := make(chan controlplane.Component, len(members))
	var asking sync.WaitGroup
	for _, c := range members {
		asking.Go(func() {
			if persist(ctx, func() error { return s.askMember(ctx, c, leadsQuorum) }) == nil {
				leaders <- c
				cancel()
			}
		})
	}
	asking.Wait()
	if len(leaders) == 0 {
		return controlplane.Component{}, errNoQuorum
	}
	return <-leaders, nil
}

func leadsQuorum(ctx context.Context, etcd *clientv3.Client) error {
	status, err := etcd.Status(ctx, etcd.Endpoints()[0])
	if err != nil || status.Leader != status.Header.MemberId {
		return errNoQuorum
	}
	return readsWithQuorum(ctx, etcd)
}

func readsWithQuorum(ctx context.Context, etcd *clientv3.Client) error {
	_, err := etcd.Get(ctx, "/")
	return err
}

func (s *sandbox) withLeader(ctx context.Context, use func(context.Context, *clientv3.Client) error) error {
	leader, err := s.findLeader(ctx)
	if err != nil {
		return err
	}
	return s.withMember(ctx, leader, use)
}
