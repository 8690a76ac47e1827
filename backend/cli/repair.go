package cli

import (
	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/wire"
)

func repairCommands() []*cobra.Command {
	member := family("member", "Start or retire an etcd member, after etcdctl has added or removed it",
		repairCommand("start NAME", `Start a member that "etcdctl member add" has announced, with no data`, "/api/members/start"),
		repairCommand("retire NAME", `Stop for good a member that "etcdctl member remove" has dropped`, "/api/members/retire"),
	)
	return []*cobra.Command{member, flagCommand(), containersCommand(), certsCommand(), oidcCommand(), checkpointCommand()}
}

// family is a command that only holds others.
func family(name, short string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(members...)
	return cmd
}

// repairCommand posts its one argument, and prints what was done.
func repairCommand(use, short, path string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(1),
		RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, args []string) error {
			repair := wire.Repair{Name: args[0]}
			if err := post(cmd.Context(), dir, path, &repair); err != nil {
				return err
			}
			for _, step := range repair.Done {
				cmd.Println(printable(step))
			}
			return nil
		}),
	}
}
