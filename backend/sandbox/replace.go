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

// replace makes a wiped member whole again, from a quorum, a survivor or the spare.
func (w wiper) replace(ctx context.Context, f wire.Fault, c controlplane.Component) error {
	if w.needsNothing(ctx, f, c) {
		return os.RemoveAll(filepath.Join(w.Dir, spareOf(c)))
	}
	var wiped, intact []controlplane.Component
	for _, member := range w.plane.Members() {
		if member == c || w.faults.Holds(faultWipe, member.Name) && !w.needsNothing(ctx, f, member) {
			wiped = append(wiped, member)
		} else {
			intact = append(intact, member)
		}
	}
	for _, needed := range append([]controlplane.Component{c}, intact...) {
		if (needed == c || len(intact) <= len(w.plane.Members())/2) && w.isHeld(needed) {
			return fmt.Errorf("that needs %s to run; heal its other faults first", needed.Name)
		}
	}
	// Left to run, these could form an empty cluster of their own.
	releases := map[controlplane.Component]func(){}
	for _, member := range wiped {
		release, err := w.holdDown(ctx, member)
		defer release()
		if releases[member] = release; err != nil {
			return err
		}
	}
	rejoin := []controlplane.Component{c}
	if len(intact) == 0 {
		survivor, err := w.restoreSpare(wiped)
		if err != nil {
			return err
		}
		if err := w.forceCluster(ctx, survivor, releases[survivor]); err != nil || survivor == c {
			return err
		}
	} else if survivor, err := w.lastHope(ctx, intact); err != nil {
		return err
	} else if survivor != nil {
		// The others that have data belong to the old cluster, and must join the new one.
		for _, member := range intact {
			release, err := w.holdDown(ctx, member)
			defer release()
			if releases[member] = release; err != nil {
				return err
			}
			if member != *survivor {
				rejoin = append(rejoin, member)
			}
		}
		if err := w.forceCluster(ctx, *survivor, releases[*survivor]); err != nil {
			return err
		}
	}
	for _, member := range rejoin {
		if err := w.readmit(ctx, member, wiped, releases[member]); err != nil {
			return err
		}
	}
	return nil
}

func (w wiper) restoreSpare(members []controlplane.Component) (controlplane.Component, error) {
	for _, c := range members {
		if _, err := os.Stat(filepath.Join(w.Dir, spareOf(c))); err == nil {
			return c, w.withData(c, func(root *os.Root, data string) error {
				return errors.Join(root.RemoveAll(data), root.MkdirAll(filepath.Dir(data), 0o700), root.Rename(spareOf(c), data))
			})
		}
	}
	return controlplane.Component{}, errors.New(`no member has any data left; restore a snapshot, or run "playground reset"`)
}

// lastHope returns nil if the intact members are a quorum, and otherwise the one that
// has the most data. A member without a quorum serves no client after a restart, so
// where none answers, the first has to do.
func (w wiper) lastHope(ctx context.Context, intact []controlplane.Component) (*controlplane.Component, error) {
	if len(intact) > len(w.plane.Members())/2 {
		return nil, nil
	}
	best, most := intact[0], uint64(0)
	for _, c := range intact {
		// Wiped members that are already removed do not count against the quorum.
		if w.askMember(ctx, c, readsWithQuorum) == nil {
			return nil, nil
		}
		if status, err := w.memberStatus(ctx, c); err == nil && status.RaftIndex > most {
			best, most = c, status.RaftIndex
		}
	}
	return &best, ctx.Err()
}

// forceCluster makes a member that is held down the only one. The API server and its
// clients are restarted, since they may have seen revisions that are now gone.
func (w wiper) forceCluster(ctx context.Context, c controlplane.Component, release func()) error {
	defer w.faults.Impose(extraFlags(c, "--force-new-cluster"))()
	release()
	if err := persist(ctx, func() error { return w.askMember(ctx, c, readsWithQuorum) }); err != nil {
		return fmt.Errorf("cannot force a new cluster from %s: %w", c.Name, err)
	}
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
	if _, err := w.findLeader(ctx); err != nil {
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
	if err := w.withData(c, (*os.Root).RemoveAll); err != nil {
		return err
	}
	var cluster []string
	for _, member := range added.Members {
		for _, url := range member.PeerURLs {
			cluster = append(cluster, cmp.Or(member.Name, w.ownerOf(member).Name, fmt.Sprintf("%x", member.ID))+"="+url)
		}
	}
	defer w.faults.Impose(extraFlags(c, "--initial-cluster-state=existing", "--initial-cluster="+strings.Join(cluster, ",")))()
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
