package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/wire"
)

// memberWait bounds each wait while a member is started or retired.
const memberWait = 15 * time.Second

// roster asks for etcd's own list of members. Without a quorum, which a cluster of
// one loses when a second voter is added, it takes any member's word.
func (s *sandbox) roster(ctx context.Context) ([]*etcdserverpb.Member, error) {
	for _, agreed := range []bool{true, false} {
		for _, member := range s.plane.Members() {
			ctx, cancel := context.WithTimeout(ctx, checkTimeout)
			list, err := s.askRoster(ctx, member, agreed)
			if cancel(); err == nil {
				return list, nil
			}
		}
	}
	return nil, errors.New("no etcd member answers, so there is no cluster to join or leave; see \"playground status\"")
}

func (s *sandbox) askRoster(ctx context.Context, member controlplane.Component, agreed bool) ([]*etcdserverpb.Member, error) {
	if s.pid(member) == 0 {
		return nil, errSilent
	}
	conn, err := s.etcd.Dial(s.plane.Ports.URL(member))
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	list, err := etcdserverpb.NewClusterClient(conn).MemberList(ctx, &etcdserverpb.MemberListRequest{Linearizable: agreed})
	return list.GetMembers(), err
}

func entryOf(roster []*etcdserverpb.Member, member controlplane.Component) *etcdserverpb.Member {
	for _, entry := range roster {
		if slices.Equal(entry.PeerURLs, []string{member.PeerURL()}) {
			return entry
		}
	}
	return nil
}

// peersToJoin checks that etcd is waiting for member, and returns all in its list.
func peersToJoin(roster []*etcdserverpb.Member, member controlplane.Component) (peers []controlplane.Component, _ error) {
	var known []*etcdserverpb.Member
	for _, peer := range controlplane.PossibleMembers() {
		if entry := entryOf(roster, peer); entry != nil {
			peers, known = append(peers, peer), append(known, entry)
		}
	}
	for _, entry := range roster {
		if !slices.Contains(known, entry) {
			return nil, fmt.Errorf("etcd lists a member at %s, where no machine is (%s would be at %s); remove it with: etcdctl member remove %x", strings.Join(entry.PeerURLs, ","), member.Name, member.PeerURL(), entry.ID)
		}
	}
	switch entry := entryOf(roster, member); {
	case entry == nil:
		return nil, fmt.Errorf("etcd does not expect %s; add it first: etcdctl member add %[1]s --learner --peer-urls=%s", member.Name, member.PeerURL())
	case entry.Name != "":
		return nil, fmt.Errorf("%s has run before as member %x, and may not come back without its data; to replace it, begin with: etcdctl member remove %[2]x", member.Name, entry.ID)
	}
	return peers, nil
}

// startMember does on the machine what follows "etcdctl member add".
func (r *repairs) startMember(ctx context.Context, request wire.Repair) (wire.Repair, error) {
	return r.changeMember(ctx, request.Name, func(member controlplane.Component, roster []*etcdserverpb.Member, did func(string, ...any)) error {
		peers, err := peersToJoin(roster, member)
		if err != nil {
			return err
		}
		if err := r.plane.Certify(member); err != nil {
			return err
		}
		if r.fleet.get(member.Node.Name) == nil {
			if err := r.addControlPlaneNode(member.Node); err != nil {
				return err
			}
			did("Started the machine %s.", member.Node.Name)
		}
		if err := r.clearMember(member, did); err != nil {
			return err
		}
		entry := entryOf(roster, member)
		if err := r.plane.Admit(member, peers, entry.IsLearner); err != nil {
			return err
		}
		did("Wrote $CLUSTER/%s/manifests/etcd.yaml with --initial-cluster-state=existing. %s is starting.", member.Node.Name, member.Name)
		if entry.IsLearner {
			did("It has no vote until it has caught up and you run: etcdctl member promote %x", entry.ID)
		}
		if slices.Contains(r.plane.Learners(), member) {
			did("It is then added to --etcd-servers, which restarts each API server.")
			r.awaitPromotion(member)
		}
		return nil
	})
}

// retireMember does on the machine what follows "etcdctl member remove".
func (r *repairs) retireMember(ctx context.Context, request wire.Repair) (wire.Repair, error) {
	return r.changeMember(ctx, request.Name, func(member controlplane.Component, roster []*etcdserverpb.Member, did func(string, ...any)) error {
		if !slices.Contains(r.plane.Members(), member) {
			return fmt.Errorf("this control plane has no %s", member.Name)
		}
		if entry := entryOf(roster, member); entry != nil {
			return fmt.Errorf("etcd still counts %s; remove it first: etcdctl member remove %x", member.Name, entry.ID)
		}
		if err := r.clearMember(member, did); err != nil {
			return err
		}
		did("%s is retired. The node %s stays.", member.Name, member.Node.Name)
		return r.plane.Dismiss(member)
	})
}

// changeMember runs change, and then has etcd's clients follow the new membership.
func (r *repairs) changeMember(ctx context.Context, name string, change func(controlplane.Component, []*etcdserverpb.Member, func(string, ...any)) error) (wire.Repair, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	report := wire.Repair{Name: name}
	did := func(format string, args ...any) { report.Done = append(report.Done, fmt.Sprintf(format, args...)) }
	member, err := controlplane.PossibleMember(name)
	if err != nil {
		return report, err
	}
	roster, err := r.roster(ctx)
	if err != nil {
		return report, err
	}
	r.recorder.Stirred()
	before := r.plane.EtcdURLs()
	if err := change(member, roster, did); err != nil {
		return report, err
	}
	r.followMembers(before, did)
	return report, nil
}

func (s *sandbox) followMembers(before []string, did func(string, ...any)) {
	defer s.statusChanged()
	now := s.plane.EtcdURLs()
	if slices.Equal(before, now) {
		return
	}
	s.etcd.SetEndpoints(now...)
	changed, left := s.plane.FollowMembers(before)
	for _, server := range changed {
		did("Updated --etcd-servers of %s, which restarts.", server)
	}
	for _, server := range left {
		did("Left the manifest of %s as you have it. All members are: --etcd-servers=%s", server, strings.Join(now, ","))
	}
}

// awaitPromotion gives a learner to etcd's clients once it votes, unless it is retired first.
func (r *repairs) awaitPromotion(member controlplane.Component) {
	r.running.Go(func() {
		_ = wait.PollUntilContextCancel(r.ctx, slowRetry, false, func(ctx context.Context) (bool, error) {
			ctx, cancel := context.WithTimeout(ctx, checkTimeout)
			defer cancel()
			// A learner refuses the question.
			roster, _ := r.askRoster(ctx, member, true)
			r.changing.Lock()
			defer r.changing.Unlock()
			before := r.plane.EtcdURLs()
			if entry := entryOf(roster, member); entry != nil && !entry.IsLearner && r.plane.Promoted(member) == nil {
				r.followMembers(before, klog.Infof)
			}
			return !slices.Contains(r.plane.Learners(), member), nil
		})
	})
}

// clearMember stops what runs under a member's name, and sets its files aside.
func (s *sandbox) clearMember(member controlplane.Component, did func(string, ...any)) error {
	parked, err := s.plane.ParkManifest(member)
	if err != nil {
		return err
	}
	if parked != "" {
		did("Moved the old manifest to $CLUSTER/%s.", parked)
	}
	if wait.PollUntilContextTimeout(s.ctx, quickRetry, memberWait, true, func(context.Context) (bool, error) {
		return s.pid(member) == 0 && s.staticPod(member).Pod == nil, nil
	}) != nil {
		return fmt.Errorf("%s has not dropped %s, though its manifest is moved away; is its agent down, or does another file in %s define the pod?", member.Node.Name, member.Name, s.plane.ManifestDir(member.Node))
	}
	if parked, err = s.plane.ParkData(member); err == nil && parked != "" {
		did("Moved the old data to $CLUSTER/%s.", parked)
	}
	return err
}
