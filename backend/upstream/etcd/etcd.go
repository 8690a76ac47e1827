// Package etcd runs upstream's etcd, etcdctl and etcdutl.
package etcd

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.etcd.io/etcd/etcdctl/v3/ctlv3"
	"go.etcd.io/etcd/etcdutl/v3/etcdutl"
	"go.etcd.io/etcd/server/v3/etcdmain"
	"go.etcd.io/etcd/server/v3/storage/wal"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/tap"
)

// walSegment replaces upstream's 64 MB, of which each member allocates two.
const walSegment = 4 << 20

// Server runs a member.
func Server(args []string, line *tap.Line) int {
	go slowDiskOnOrder(line)
	wal.SegmentSizeBytes = walSegment
	etcdmain.Main(append([]string{"etcd"}, args...))
	return 0
}

// Ctl runs etcdctl, which reads os.Args itself.
func Ctl(args []string) int {
	// etcdctl refuses a flag that shadows a variable, so the sandbox's defaults
	// fill in only what the learner gave neither way.
	for _, flag := range controlplane.EtcdctlFlags {
		variable := "ETCDCTL_" + strings.ToUpper(flag)
		_, given := os.LookupEnv(variable)
		given = given || slices.ContainsFunc(args, func(arg string) bool {
			return arg == "--"+flag || strings.HasPrefix(arg, "--"+flag+"=")
		})
		if given {
			continue
		}
		if value := controlplane.EtcdctlDefault(flag); value != "" {
			_ = os.Setenv(variable, value)
		}
	}
	cobra.EnablePrefixMatching = true
	ctlv3.MustStart()
	return 0
}

// Utl runs etcdutl. Upstream keeps its root command in package main.
func Utl(args []string) int {
	wal.SegmentSizeBytes = walSegment
	root := &cobra.Command{Use: "etcdutl", Short: "Work directly on etcd's data files and snapshots"}
	root.PersistentFlags().DurationVar(&etcdutl.FlockTimeout, "timeout", 10*time.Second, "how long to wait for the database's file lock; 0 waits for ever")
	root.PersistentFlags().StringVarP(&etcdutl.OutputFormat, "write-out", "w", "simple", "output format: fields, json, protobuf, simple or table")
	root.AddCommand(etcdutl.NewCompletionCommand(), etcdutl.NewDefragCommand(), etcdutl.NewHashKVCommand(),
		etcdutl.NewMigrateCommand(), etcdutl.NewSnapshotCommand(), etcdutl.NewVersionCommand())
	root.SetArgs(args)
	cobra.EnablePrefixMatching = true
	if root.Execute() != nil {
		return 1
	}
	return 0
}
