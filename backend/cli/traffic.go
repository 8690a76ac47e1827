package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/wire"
)

func trafficCommand() *cobra.Command {
	var target wire.Target
	start := &cobra.Command{
		Use: "start SERVICE", Short: "Call a Service ten times a second, in place of any other", Args: cobra.ExactArgs(1),
		RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, args []string) error {
			target.Service = args[0]
			if err := post(cmd.Context(), dir, "/api/traffic", &target); err != nil {
				return err
			}
			cmd.Printf("Calling %s. \"playground status\" and the trace count the answers.\n", describeTarget(target))
			return nil
		}),
	}
	start.Flags().StringVarP(&target.Namespace, "namespace", "n", "default", "the Service's namespace")
	start.Flags().IntVar(&target.Port, "port", 0, "the Service's port (default: its first)")
	start.Flags().StringVar(&target.Path, "path", "/", "the path to get")
	stop := &cobra.Command{
		Use: "stop", Short: "Stop calling", Args: cobra.NoArgs,
		RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, _ []string) error {
			return post(cmd.Context(), dir, "/api/traffic", &wire.Target{})
		}),
	}
	traffic := &cobra.Command{Use: "traffic", Short: "Start or stop user traffic to a Service", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	traffic.AddCommand(start, stop)
	return traffic
}

func describeTarget(t wire.Target) string {
	return printable(fmt.Sprintf("http://%s.%s:%d%s", t.Service, t.Namespace, t.Port, t.Path))
}
