package cli

import (
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/datadir"
)

func logsCommand() *cobra.Command {
	var tail int
	var following, previous bool
	cmd := &cobra.Command{
		Use: "logs NAME", Args: cobra.ExactArgs(1),
		Short:   "Print a component's log, even while the API server is down",
		Example: "  playground logs etcd-1 --tail 20\n  playground logs kube-apiserver --previous",
		RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, args []string) error {
			query := url.Values{"tail": {strconv.Itoa(tail)}}
			if following {
				query.Set("follow", "")
			}
			if previous {
				query.Set("previous", "")
			}
			return follow(cmd.Context(), dir, "/api/logs/"+url.PathEscape(args[0])+"?"+query.Encode(), copyTo(cmd.OutOrStdout()))
		}),
	}
	cmd.Flags().IntVar(&tail, "tail", -1, "print only this many of the last lines")
	cmd.Flags().BoolVarP(&following, "follow", "f", false, "keep printing")
	cmd.Flags().BoolVarP(&previous, "previous", "p", false, "print the log of the run before the last restart")
	return cmd
}
