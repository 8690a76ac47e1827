package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/wire"
)

func nodeCommand() *cobra.Command {
	node := &cobra.Command{Use: "node", Short: "Add, resize or remove a worker", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	for _, action := range []struct {
		use, short, done string
		args             int
	}{
		{"add", "Start a new worker, of 2 CPU and 4Gi unless told otherwise", "is starting", 0},
		{"resize NAME", "Change a worker's capacity", "is resized", 1},
		{"remove NAME", "Shut a worker down for good; drain it first, or its pods are replaced only after a minute", "is gone", 1},
	} {
		var machine wire.Machine
		cmd := &cobra.Command{
			Use: action.use, Short: action.short, Args: cobra.ExactArgs(action.args),
			RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, args []string) error {
				machine.Name = cmp.Or(args...)
				if err := post(cmd.Context(), dir, "/api/nodes/"+cmd.Name(), &machine); err != nil {
					return err
				}
				if cmd.Printf("%s %s", machine.Name, action.done); machine.CPU != "" {
					cmd.Printf(", with %s CPU and %s of memory", machine.CPU, machine.Memory)
				}
				cmd.Println(".")
				return nil
			}),
		}
		if cmd.Name() != "remove" {
			cmd.Flags().StringVar(&machine.CPU, "cpu", "", "processors, such as 4 or 500m")
			cmd.Flags().StringVar(&machine.Memory, "memory", "", "memory, such as 8Gi")
		}
		node.AddCommand(cmd)
	}
	return node
}
