package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/semaphore"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/fault"
	"controlplane.example/playground/backend/latest"
	"controlplane.example/playground/backend/wire"
)

const (
	faultWipe = "wipe"
	// landmark is a key that only the playground's start-up writes. A cluster that was
	// given other data than the real one's lacks it, or has it at another revision.
	landmark = "/registry/clusterrolebindings/" + controlplane.AdminGroup
)

// wiper destroys members' data, and replaces the members as an operator would.
type wiper struct {
	*sandbox
	// busy lets the membership change for one member at a time.
	busy *semaphore.Weighted
	// restored is the landmark of a forced cluster, for wipes at which no member answered.
	restored *latest.Value[string]
}

func (s *sandbox) wipeFault() fault.Definition {
	w := wiper{s, semaphore.NewWeighted(1), new(latest.Value[string])}
	return fault.Definition{
		FaultKind: wire.FaultKind{Name: faultWipe, Layer: etcdLayer, Summary: "Kills a member and takes its data away. It cannot rejoin until it is replaced.", Destroys: true},
		Targets:   s.memberTargets, Tell: sentence("has lost its data directory, and cannot rejoin until it is replaced."),
		Lasting: true, Stage: fault.NeedsMembers, Inject: w.alone(w.wipe), Heal: w.alone(w.replace),
		Prepare: func(ctx context.Context, f *wire.Fault) error {
			f.Options["landmark"] = w.findLandmark(ctx)
			return w.withData(s.faultTarget(f.Target), func(root *os.Root, data string) error {
				if _, err := root.Stat(data); ignoreAbsent(err) != nil {
					return fmt.Errorf("its data cannot be reached, or is outside the sandbox: %w", err)
				}
				return nil
			})
		},
		Repaired: func(ctx context.Context, f wire.Fault) bool { return w.needsNothing(ctx, f, s.faultTarget(f.Target)) },
	}
}

func (w wiper) alone(do func(context.Context, wire.Fault, controlplane.Component) error) func(context.Context, wire.Fault) error {
	return func(ctx context.Context, f wire.Fault) error {
		if err := w.busy.Acquire(ctx, 1); err != nil {
			return err
		}
		defer w.busy.Release(1)
		return do(ctx, f, w.faultTarget(f.Target))
	}
}

// dataOf returns where a member keeps its data, as a path within the sandbox's folder.
func (w wiper) dataOf(c controlplane.Component) (string, error) {
	dir := w.plane.DataDir(c)
	inside, err := filepath.Rel(w.Dir, dir)
	if err != nil || !filepath.IsLocal(inside) {
		return "", fmt.Errorf("the data directory of %s, %s, is outside the sandbox, where no fault reaches", c.Name, dir)
	}
	return filepath.Join(inside, "member"), nil
}

// spareOf is where a member's data is kept from its wiping to its next. It may be the
// only copy, which the roster cannot always tell.
func spareOf(c controlplane.Component) string {
	return filepath.Join(clusterDir(""), c.Node.Name, "etcd.spare")
}

// withData lends a member's data through a root, which follows no link out of the sandbox.
func (w wiper) withData(c controlplane.Component, use func(root *os.Root, data string) error) error {
	data, err := w.dataOf(c)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return use(root, data)
}

// holdDown returns once the members have stopped. They stay down until release.
func (w wiper) holdDown(ctx context.Context, members ...controlplane.Component) (release func(), _ error) {
	var stops fault.Set
	for _, c := range members {
		stops = append(stops, wire.Fault{Name: faultStop, Target: c.Name})
	}
	lift := w.faults.Impose(stops...)
	release = func() {
		lift()
		w.endBackOff(ctx, members...)
	}
	return release, awaitEffect(ctx, func() bool {
		return !slices.ContainsFunc(members, func(c controlplane.Component) bool { return w.pid(c) != 0 })
	})
}

func (w wiper) wipe(ctx context.Context, _ wire.Fault, c controlplane.Component) error {
	release, err := w.holdDown(ctx, c)
	defer release()
	if err != nil {
		return err
	}
	if err := w.setAside(c); err != nil {
		return err
	}
	// A start that was under way has found the log, and so is not barred.
	if m := w.fleet.get(c.Node.Name); m != nil && m.host != nil {
		m.host.AwaitStarts()
	}
	return awaitEffect(ctx, func() bool { return w.pid(c) == 0 })
}

// setAside makes the data of a member that is held down, if it has any, its spare.
func (w wiper) setAside(c controlplane.Component) error {
	return w.withData(c, func(root *os.Root, data string) error {
		if _, err := root.Stat(data); err != nil {
			return ignoreAbsent(err)
		}
		if err := root.RemoveAll(spareOf(c)); err != nil {
			return err
		}
		return root.Rename(data, spareOf(c))
	})
}

func ignoreAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// landmarkOn returns the revision at which a member has the landmark, or nothing.
func (w wiper) landmarkOn(ctx context.Context, c controlplane.Component, options ...clientv3.OpOption) (revision string) {
	_ = w.askMember(ctx, c, func(ctx context.Context, etcd *clientv3.Client) error {
		found, err := etcd.Get(ctx, landmark, options...)
		if err == nil && len(found.Kvs) > 0 {
			revision = strconv.FormatInt(found.Kvs[0].CreateRevision, 10)
		}
		return err
	})
	return revision
}

// findLandmark returns the true revision, as soon as an intact member has told it.
func (w wiper) findLandmark(ctx context.Context) (revision string) {
	if set, _ := w.faults.Standing.Get(); len(set.Named(faultWipe)) > 0 {
		return set.Named(faultWipe)[0].Options["landmark"]
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	members := w.plane.Members()
	answers := make(chan string, len(members))
	for _, c := range members {
		go func() { answers <- w.landmarkOn(ctx, c, clientv3.WithSerializable()) }()
	}
	for left := len(members); left > 0 && revision == ""; left-- {
		revision = <-answers
	}
	return revision
}

// needsNothing is true of a member that has left, or votes in a cluster with the true data.
func (w wiper) needsNothing(ctx context.Context, f wire.Fault, c controlplane.Component) bool {
	if !slices.Contains(w.plane.Members(), c) {
		return true
	}
	// Without a landmark, no cluster can be told from an empty one.
	restored, _ := w.restored.Get()
	want := cmp.Or(f.Options["landmark"], restored)
	return want != "" && w.landmarkOn(ctx, c) == want
}

// onTrueData keeps a fault that lives in etcd from being started, healed or taken for
// repaired while the real data cannot have a quorum, whichever cluster answers.
func (s *sandbox) onTrueData(d fault.Definition) fault.Definition {
	doubt := func() error {
		members := s.plane.Members()
		if wiped := slices.DeleteFunc(componentNames(members), func(name string) bool { return !s.faults.Holds(faultWipe, name) }); len(wiped) > len(members)/2 {
			return errors.New("most of etcd's members are wiped; heal those first")
		}
		return nil
	}
	plain := d
	d.Prepare = func(ctx context.Context, f *wire.Fault) error {
		if err := doubt(); err != nil {
			return err
		}
		return plain.Prepare(ctx, f)
	}
	d.Heal = func(ctx context.Context, f wire.Fault) error {
		if err := doubt(); err != nil {
			return err
		}
		return plain.Heal(ctx, f)
	}
	d.Repaired = func(ctx context.Context, f wire.Fault) bool { return plain.Repaired(ctx, f) && doubt() == nil }
	return d
}
