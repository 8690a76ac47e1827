package cli

import (
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/wire"
)

const checkpointScope = "A checkpoint holds the cluster's objects and the control plane's files, not the containers' memory or the volumes' files."

func checkpointCommand() *cobra.Command {
	cmd := family("checkpoint", "Save the cluster under a name, and return to it", &cobra.Command{
		Use: "list", Short: "List the checkpoints, the newest first", Args: cobra.NoArgs,
		RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, _ []string) error {
			var all []wire.Checkpoint
			if err := get(cmd.Context(), dir, "/api/checkpoints", &all); err != nil {
				return err
			}
			return printCheckpoints(cmd.OutOrStdout(), all)
		}),
	})
	cmd.Long = cmd.Short + ".\n" + checkpointScope
	for _, action := range []struct{ verb, short, done string }{
		{"save", "Save the cluster as it is now", "Saved %s. " + checkpointScope},
		{"restore", "Replace the cluster with a checkpoint; terminals and containers start again", "Restored %s: the cluster's objects, not the containers' memory. Every container starts afresh."},
		{"delete", "Delete a checkpoint", "Deleted %s."},
	} {
		cmd.AddCommand(&cobra.Command{
			Use: action.verb + " NAME", Short: action.short, Args: cobra.ExactArgs(1),
			RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, args []string) error {
				if err := post(cmd.Context(), dir, "/api/checkpoints/"+action.verb, &wire.Checkpoint{Name: args[0]}); err != nil {
					return err
				}
				cmd.Printf(action.done+"\n", args[0])
				return nil
			}),
		})
	}
	return cmd
}

func printCheckpoints(out io.Writer, all []wire.Checkpoint) error {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	if len(all) == 0 {
		fmt.Fprintln(w, `There is no checkpoint. Make one with "playground checkpoint save NAME".`)
		return w.Flush()
	}
	fmt.Fprintln(w, "NAME\tSAVED\tSIZE\tTOPOLOGY")
	for _, c := range all {
		saved, _ := time.Parse(time.RFC3339, c.Saved)
		fmt.Fprintf(w, "%s\t%s\t%.0f MB\t%s\n", printable(c.Name), saved.Local().Format(time.DateTime), float64(c.Bytes)/1e6, c.Topology)
	}
	return w.Flush()
}
