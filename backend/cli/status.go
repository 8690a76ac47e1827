package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/wire"
)

func statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "status", Args: cobra.NoArgs,
		Short: "Print the state of each component and node, even while the API server is down",
		RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, _ []string) error {
			var status wire.Status
			if err := get(cmd.Context(), dir, "/api/status", &status); err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(status)
			}
			return printStatus(cmd.OutOrStdout(), status)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printStatus(out io.Writer, status wire.Status) error {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintf(w, "The cluster is %s", status.Phase)
	if status.Problem != "" {
		fmt.Fprintf(w, ": %s", printable(status.Problem))
	}
	fmt.Fprintln(w, ".")
	if len(status.Components) == 0 {
		return w.Flush()
	}
	fmt.Fprintf(w, "Kubernetes %s, etcd %s, runtime %s.\n\n", status.KubernetesVersion, status.EtcdVersion, status.Runtime)
	fmt.Fprintln(w, "COMPONENT\tNODE\tSTATE\tREADY\tRESTARTS\tPID\tDETAIL")
	for _, c := range status.Components {
		detail := printable(c.Message)
		if m := c.Member; m != nil && detail == "" {
			role := "follower"
			if m.Leader {
				role = "leader"
			} else if m.Learner {
				role = "learner"
			}
			detail = fmt.Sprintf("%s, term %d, revision %d", role, m.Term, m.Revision)
		}
		if c.Standby && detail == "" {
			detail = "standby"
		}
		if slices.Contains(status.Balancer, wire.Backend{Name: c.Name, Up: false}) {
			detail = strings.TrimPrefix(detail+"; out of the balancer", "; ")
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%t\t%d\t%d\t%s\n", c.Name, c.Node, c.State, c.Ready, c.Restarts, c.PID, detail)
	}
	fmt.Fprintln(w, "\nNODE\tREADY\tZONE\tPODS")
	for _, n := range status.Nodes {
		fmt.Fprintf(w, "%s\t%t\t%s\t%d\n", printable(n.Name), n.Ready, printable(n.Zone), n.Pods)
	}
	printFaults(w, status.Faults)
	if t := status.Traffic; t != nil {
		fmt.Fprintf(w, "\nUser traffic to %s: %d succeeded, %d failed.\n", describeTarget(t.Target), t.Succeeded, t.Failed)
	}
	fmt.Fprintf(w, "\nTrace: %d events, %d heartbeats folded away, %d observations dropped.\n", status.Trace.Events, status.Trace.Heartbeats, status.Trace.Dropped)
	return w.Flush()
}
