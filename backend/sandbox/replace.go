package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/wire"
)

// replace makes a wiped member whole again, from a quorum, a survivor or a spare. It
// works from what it finds, so an attempt that fails half-way can be made again.
func (w wiper) replace(ctx context.Context, f wire.Fault, c controlplane.Component) error {
	if w.needsNothing(ctx, f, c) {
		return nil
	}
	var wiped, intact, held []controlplane.Component
	for _, member := range w.plane.Members() {
		if member == c || w.faults.Holds(faultWipe, member.Name) && !w.needsNothing(ctx, f, member) {
			wiped = append(wiped, member)
		} else {
			intact = append(intact, member)
		}
		if w.isHeld(member) {
			held = append(held, member)
		}
	}
	need := func(members ...controlplane.Component) error {
		for _, member := range members {
			if slices.Contains(held, member) {
				return fmt.Errorf("that needs %s to run; heal its other faults first", member.Name)
			}
		}
		return nil
	}
	if err := need(c); err != nil {
		return err
	}
	holds := &holds{wiper: w, releases: map[controlplane.Component]func(){}}
	defer holds.releaseAll()
	// Their data is about to be read or changed.
	if err := holds.add(ctx, wiped...); err != nil {
		return err
	}
	var survivor controlplane.Component
	if w.outvoted(ctx, intact) {
		err := cmp.Or(ctx.Err(), need(intact...))
		if err == nil {
			err = holds.add(ctx, intact...)
		}
		if err == nil {
			survivor, err = w.chooseSurvivor(intact, wiped)
		}
		if err == nil && slices.Contains(wiped, survivor) {
			if err = need(survivor); err == nil {
				err = w.restoreSpare(survivor)
			}
		}
		if err == nil {
			err = w.forceCluster(ctx, survivor, holds.releases[survivor])
		}
		if err != nil {
			return err
		}
	}
	rejoin, err := w.dropped(ctx, slices.DeleteFunc(intact, func(member controlplane.Component) bool { return need(member) != nil }))
	if err != nil {
		return err
	}
	// Last, since its return ends the fault.
	if c != survivor {
		rejoin = append(rejoin, c)
	}
	for _, member := range rejoin {
		if err := holds.add(ctx, member); err != nil {
			return err
		}
		if err := w.readmit(ctx, member, wiped, holds.releases[member]); err != nil {
			return err
		}
	}
	return nil
}

// holds are the members that one healing keeps down, each until its own release.
type holds struct {
	wiper
	releases map[controlplane.Component]func()
}

func (h *holds) add(ctx context.Context, members ...controlplane.Component) (err error) {
	for _, c := range members {
		if h.releases[c] == nil && err == nil {
			h.releases[c], err = h.holdDown(ctx, c)
		}
	}
	return err
}

func (h *holds) releaseAll() {
	for _, release := range h.releases {
		release()
	}
}

// dropped returns those of the members that are not on etcd's roster, as after a forced
// new cluster.
func (w wiper) dropped(ctx context.Context, members []controlplane.Component) ([]controlplane.Component, error) {
	err := w.withLeader(ctx, func(ctx context.Context, etcd *clientv3.Client) error {
		roster, err := etcd.MemberList(ctx)
		if err != nil {
			return err
		}
		for _, listed := range roster.Members {
			// One that has never started was added by an attempt that failed.
			members = slices.DeleteFunc(members, func(c controlplane.Component) bool { return c == w.ownerOf(listed) && listed.Name != "" })
		}
		return nil
	})
	return members, err
}

// forceCluster makes a member that is held down the only one. The API server and its
// clients are restarted, since they may have seen revisions that are now gone.
func (w wiper) forceCluster(ctx context.Context, c controlplane.Component, release func()) error {
	if err := commitLog(filepath.Join(w.plane.DataDir(c), "member")); err != nil {
		return fmt.Errorf("cannot force a new cluster from %s: %w", c.Name, err)
	}
	defer w.faults.Impose(extraFlags(c, "--force-new-cluster"))()
	release()
	if err := persist(ctx, func() error { return w.askMember(ctx, c, readsWithQuorum) }); err != nil {
		return fmt.Errorf("cannot force a new cluster from %s: %w", c.Name, err)
	}
	w.restored.Set(w.landmarkOn(ctx, c))
	for _, other := range w.plane.Components() {
		if other.Program != controlplane.Etcd {
			_ = w.killOnce(ctx, other)
			w.endBackOff(ctx, other)
		}
	}
	return nil
}

// readmit removes the dead members, adds one that is held down as a learner, starts it
// empty and promotes it.
func (w wiper) readmit(ctx context.Context, c controlplane.Component, dead []controlplane.Component, release func()) error {
	empty := w.setAside
	if slices.Contains(dead, c) {
		// Its spare is the better copy.
		empty = func(c controlplane.Component) error { return w.withData(c, (*os.Root).RemoveAll) }
	}
	if err := empty(c); err != nil {
		return err
	}
	var added *clientv3.MemberAddResponse
	if err := persist(ctx, func() error {
		return w.withLeader(ctx, func(ctx context.Context, etcd *clientv3.Client) error {
			list, err := etcd.MemberList(ctx)
			if err != nil {
				return err
			}
			for _, member := range list.Members {
				if owner := w.ownerOf(member); owner == c || slices.Contains(dead, owner) && w.pid(owner) == 0 {
					if _, err := etcd.MemberRemove(ctx, member.ID); err != nil {
						return err
					}
				}
			}
			added, err = etcd.MemberAddAsLearner(ctx, []string{c.PeerURL()})
			return err
		})
	}); err != nil {
		return fmt.Errorf("cannot add %s again: %w", c.Name, err)
	}
	var cluster []string
	for _, member := range added.Members {
		for _, url := range member.PeerURLs {
			cluster = append(cluster, cmp.Or(member.Name, w.ownerOf(member).Name, fmt.Sprintf("%x", member.ID))+"="+url)
		}
	}
	defer w.faults.Impose(extraFlags(c, joinFlag, "--initial-cluster="+strings.Join(cluster, ",")))()
	release()
	if err := persist(ctx, func() error {
		// Its log can be up to date before it serves, and a voter that is still starting can cost the quorum.
		if _, err := w.memberStatus(ctx, c); err != nil {
			return err
		}
		return w.withLeader(ctx, func(ctx context.Context, etcd *clientv3.Client) error {
			if _, err := etcd.MemberPromote(ctx, added.Member.ID); !errors.Is(err, rpctypes.ErrMemberNotLearner) {
				return err
			}
			return nil
		})
	}); err != nil {
		return fmt.Errorf("cannot promote %s: %w", c.Name, err)
	}
	return persist(ctx, func() error { return w.askMember(ctx, c, readsWithQuorum) })
}

func (w wiper) ownerOf(member *etcdserverpb.Member) controlplane.Component {
	for _, c := range w.plane.Members() {
		if slices.Contains(member.PeerURLs, c.PeerURL()) {
			return c
		}
	}
	return controlplane.Component{}
}
