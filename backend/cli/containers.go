package cli

import (
	"fmt"
	"net/url"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/wire"
)

func containersCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: "containers NODE", Args: cobra.ExactArgs(1),
		Short: "List what a node's runtime really runs, as crictl ps does, even while the API server is down",
		RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, args []string) error {
			var containers []wire.NodeContainer
			if err := get(cmd.Context(), dir, "/api/containers?"+url.Values{"node": args}.Encode(), &containers); err != nil {
				return err
			}
			w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 3, ' ', 0)
			fmt.Fprintln(w, "CONTAINER\tIMAGE\tCREATED\tSTATE\tNAME\tPOD\tNAMESPACE")
			for _, c := range containers {
				if c.State != "Running" && !all {
					continue
				}
				if c.State == "Exited" {
					c.State = fmt.Sprintf("Exited (%d)", c.ExitCode)
				}
				created, _ := time.Parse(time.RFC3339, c.Created)
				fmt.Fprintf(w, "%.13s\t%s\t%s ago\t%s\t%s\t%s\t%s\n", printable(c.ID), printable(c.Image), duration.HumanDuration(time.Since(created)),
					printable(c.State), printable(c.Name), printable(c.Pod), printable(c.Namespace))
			}
			return w.Flush()
		}),
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "also list containers that do not run")
	return cmd
}
