package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	v1 "k8s.io/api/core/v1"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/fault"
	"controlplane.example/playground/backend/wire"
)

const (
	quotaFlag     = "quota-backend-bytes"
	ballastPrefix = "/ballast/"
	ballastSize   = 1 << 20
	leastQuota    = 8 << 20
	mostQuota     = 256 << 20
	// restartPatience is how long a healthy member gets to come back with a new flag.
	restartPatience = 30 * time.Second
)

func (s *sandbox) fillFault() fault.Definition {
	return fault.Definition{
		FaultKind: wire.FaultKind{Name: "fill", Layer: etcdLayer, Summary: "Gives each member a small quota, and fills it with keys under " + ballastPrefix + " until etcd raises NOSPACE."},
		Targets:   onlyTarget(wholeEtcd), Lasting: true, Stage: fault.NeedsQuorum,
		Prepare: s.chooseQuota, Inject: s.fill, Run: s.spreadQuota, Heal: s.makeRoom, Repaired: s.hasRoom,
		Tell: func(f wire.Fault) string {
			return fmt.Sprintf("etcd's quota is cut to %d MiB and filled with keys under %s, so it raises NOSPACE and refuses writes.", quotaOf(f)>>20, ballastPrefix)
		},
	}
}

func quotaOf(f wire.Fault) int64 {
	quota, _ := strconv.ParseInt(f.Options["quota"], 10, 64)
	return quota
}

// chooseQuota leaves room for the cluster's own data, so that the repair by hand works.
// It also notes each member's present quota, under the member's name.
func (s *sandbox) chooseQuota(ctx context.Context, f *wire.Fault) error {
	leader, err := s.findLeader(ctx)
	if err != nil {
		return err
	}
	status, err := s.memberStatus(ctx, leader)
	if err != nil {
		return err
	}
	quota := max(leastQuota, 2*status.DbSizeInUse/ballastSize*ballastSize)
	if quota > mostQuota {
		return fmt.Errorf("etcd holds more than %d MiB; compact it first", mostQuota>>21)
	}
	f.Options["quota"] = strconv.FormatInt(quota, 10)
	for _, c := range s.plane.Members() {
		if f.Options[c.Name], err = s.plane.Flag(c, quotaFlag); err != nil {
			return err
		}
	}
	return nil
}

func (s *sandbox) fill(ctx context.Context, f wire.Fault) error {
	ballast := strings.Repeat("ballast ", ballastSize/8)
	err := s.withLeader(ctx, func(ctx context.Context, etcd *clientv3.Client) error {
		status, err := etcd.Status(ctx, etcd.Endpoints()[0])
		// Past the quota on every member, so that disarming the alarm is not enough.
		for n := int64(0); err == nil && status.DbSizeInUse+n*ballastSize <= quotaOf(f)+ballastSize/2; n++ {
			_, err = etcd.Put(ctx, fmt.Sprintf("%s%03d", ballastPrefix, n), ballast)
		}
		return err
	})
	if err != nil {
		return err
	}
	for _, c := range s.leaderLast(ctx) {
		if err := s.setQuota(ctx, c, f.Options["quota"]); err != nil {
			return err
		}
		// A member looks at its quota only when it is asked to write.
		if errors.Is(s.askMember(ctx, c, func(ctx context.Context, etcd *clientv3.Client) error {
			_, err := etcd.Put(ctx, ballastPrefix+"last", "")
			return err
		}), rpctypes.ErrNoSpace) {
			return nil
		}
	}
	return errors.New("no member came back with the small quota to raise the alarm; heal etcd's other faults first")
}

// spreadQuota gives the other members the small quota too, once one has raised the alarm.
func (s *sandbox) spreadQuota(ctx context.Context, f wire.Fault) {
	for _, c := range s.leaderLast(ctx) {
		if quota, _ := s.plane.Flag(c, quotaFlag); quota == f.Options[c.Name] && ctx.Err() == nil {
			// A manifest that cannot be changed does not lift the alarm.
			_ = s.setQuota(ctx, c, f.Options["quota"])
		}
	}
}

func (s *sandbox) leaderLast(ctx context.Context) []controlplane.Component {
	members := slices.Clone(s.plane.Members())
	leader, _ := s.findLeader(ctx)
	if at := slices.Index(members, leader); at >= 0 {
		members = append(slices.Delete(members, at, at+1), leader)
	}
	return members
}

// setQuota edits a member's manifest. It waits for the restart of one that was healthy,
// so that no two are down at once.
func (s *sandbox) setQuota(ctx context.Context, c controlplane.Component, quota string) error {
	before, silent := s.memberStatus(ctx, c)
	pid := s.pid(c)
	if present, err := s.plane.Flag(c, quotaFlag); err != nil || present == quota {
		return err
	}
	if err := s.plane.SetFlags(c, map[string]string{quotaFlag: quota}); err != nil || silent != nil || before.Leader == 0 {
		return err
	}
	reading, cancel := context.WithTimeout(ctx, memberPatience)
	defer cancel()
	if awaitEffect(reading, func() bool { return s.pid(c) != pid || s.agentHasRead(c) }) != nil {
		// Its node's agent is down, and will restart it on its return.
		return ctx.Err()
	}
	patient, cancel := context.WithTimeout(ctx, restartPatience)
	defer cancel()
	// A polite stop takes seconds. It is worth them only to a leader, which hands over.
	if before.Leader != before.Header.MemberId && s.pid(c) == pid {
		_ = s.killOnce(patient, c)
	}
	if awaitEffect(patient, func() bool { return s.pid(c) != pid }) == nil {
		// Another fault may keep it from coming back, which is not this one's concern.
		_ = persist(patient, func() error {
			if s.isHeld(c) {
				return nil
			}
			_, err := s.memberStatus(patient, c)
			return err
		})
	}
	return ctx.Err()
}

// agentHasRead reports whether a node has given up the pod of a changed manifest.
func (s *sandbox) agentHasRead(c controlplane.Component) bool {
	if m := s.fleet.get(c.Node.Name); m != nil && m.agent != nil {
		for _, static := range m.agent.StaticPods() {
			if static.Pod != nil && static.Pod.Name == c.PodName() {
				return !slices.ContainsFunc(static.Pod.Status.ContainerStatuses, func(c v1.ContainerStatus) bool { return c.State.Running != nil })
			}
		}
	}
	return true
}

// makeRoom does what an operator would, and then gives the members their quotas back.
func (s *sandbox) makeRoom(ctx context.Context, f wire.Fault) error {
	if err := s.withLeader(ctx, func(ctx context.Context, etcd *clientv3.Client) error {
		if _, err := etcd.Delete(ctx, ballastPrefix, clientv3.WithPrefix()); err != nil {
			return err
		}
		return compactHistory(ctx, etcd)
	}); err != nil {
		return err
	}
	for _, c := range s.leaderLast(ctx) {
		// A quota that the learner has changed since is theirs.
		quota, err := s.plane.Flag(c, quotaFlag)
		if err == nil && quota == f.Options["quota"] {
			err = s.setQuota(ctx, c, f.Options[c.Name])
		}
		if err != nil {
			return err
		}
	}
	var defragmenting sync.WaitGroup
	for _, c := range s.plane.Members() {
		// One that is down only keeps a larger file than it needs.
		defragmenting.Go(func() {
			_ = s.askMember(ctx, c, func(ctx context.Context, etcd *clientv3.Client) error {
				_, err := etcd.Defragment(ctx, etcd.Endpoints()[0])
				return err
			})
		})
	}
	defragmenting.Wait()
	return s.withLeader(ctx, func(ctx context.Context, etcd *clientv3.Client) error {
		alarms, err := noSpaceAlarms(ctx, etcd)
		for _, alarm := range alarms {
			if err == nil {
				_, err = etcd.AlarmDisarm(ctx, (*clientv3.AlarmMember)(alarm))
			}
		}
		return err
	})
}

func noSpaceAlarms(ctx context.Context, etcd *clientv3.Client) ([]*etcdserverpb.AlarmMember, error) {
	list, err := etcd.AlarmList(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Alarms, func(a *etcdserverpb.AlarmMember) bool { return a.Alarm != etcdserverpb.AlarmType_NOSPACE }), nil
}

// hasRoom is true once the alarm is gone and no member is about to raise it again.
func (s *sandbox) hasRoom(ctx context.Context, _ wire.Fault) bool {
	for _, c := range s.plane.Members() {
		if status, err := s.memberStatus(ctx, c); err != nil || len(status.Errors) > 0 || status.DbSize >= status.DbSizeQuota {
			return false
		}
	}
	return true
}
