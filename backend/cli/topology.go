package cli

import (
	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/wire"
)

// topologyFlags adds the flags that choose a topology. The function that it
// returns gives nil if neither was used.
func topologyFlags(cmd *cobra.Command) func() (*wire.Topology, error) {
	var t wire.Topology
	flags := cmd.Flags()
	flags.IntVar(&t.EtcdMembers, "etcd-members", wire.UsualEtcdMembers, "how many etcd members a new cluster has, from 1 to 5")
	flags.BoolVar(&t.HighlyAvailable, "ha", false, "give a new cluster two API servers behind a balancer, and a standby scheduler and controller manager")
	return func() (*wire.Topology, error) {
		if !flags.Changed("etcd-members") && !flags.Changed("ha") {
			return nil, nil
		}
		return &t, t.Check()
	}
}
