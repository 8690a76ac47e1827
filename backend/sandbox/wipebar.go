package sandbox

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"
	"go.etcd.io/etcd/server/v3/storage/datadir"
	"go.etcd.io/etcd/server/v3/storage/wal"

	"controlplane.example/playground/backend/controlplane"
)

const (
	// noLogFlag names a folder that cannot be made. etcd creates its log after it has
	// asked its peers about itself, so their refusal comes first, and before Raft starts.
	noLogFlag = "--wal-dir=/dev/null/wal"
	joinFlag  = "--initial-cluster-state=existing"
)

// barWiped returns the flags that make a wiped member's start fail, unless it has been
// given data or added anew. Started empty under its old ID, it would have forgotten the
// writes that it acknowledged, and could elect a member that lacks them.
func (s *sandbox) barWiped(ctx context.Context, name string, args []string) []string {
	if !s.faults.Holds(faultWipe, name) {
		return nil
	}
	c := s.faultTarget(name)
	// The manifest may be newer than these arguments.
	flags := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	data, ownLog, state := flags.String("data-dir", s.plane.DataDir(c), ""), flags.String("wal-dir", "", ""), flags.String("initial-cluster-state", "", "")
	// etcd reports what is wrong with them.
	_ = flags.Parse(args)
	log := cmp.Or(*ownLog, datadir.ToWALDir(*data))
	if !filepath.IsAbs(log) {
		log = filepath.Join(s.plane.Dir, log)
	}
	switch {
	case wal.Exist(log), *state == "existing" && s.isAddedAnew(ctx, c):
		return nil
	case slices.ContainsFunc(s.plane.Members(), s.runsIntact):
		return []string{noLogFlag}
	}
	// With nobody to refuse it, its error is then that it finds no cluster.
	return []string{noLogFlag, joinFlag}
}

// isAddedAnew reports whether etcd awaits the first start of a wiped member. The member
// that answers may be so far behind as to await the ID that was wiped.
func (s *sandbox) isAddedAnew(ctx context.Context, c controlplane.Component) bool {
	roster, _ := s.roster(ctx)
	entry := entryOf(roster, c)
	return entry != nil && entry.Name == "" && entry.ID != progressOf(filepath.Join(s.Dir, spareOf(c))).member
}

func (s *sandbox) runsIntact(c controlplane.Component) bool {
	return s.pid(c) != 0 && !s.faults.Holds(faultWipe, c.Name)
}
