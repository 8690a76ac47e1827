package cli

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/course"
	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/lab"
	"controlplane.example/playground/backend/runtime/docker"
)

func doctorCommand() *cobra.Command {
	var options fleetOptions
	cmd := &cobra.Command{
		Use: "doctor", Args: cobra.NoArgs, Short: "Say what this machine can run, and for how many people",
		Long: "Say what this machine can run, and for how many people. It changes nothing.\nIt fails if the playground cannot run for one learner or, with --mode, in that mode.",
	}
	options.register(cmd.Flags())
	cmd.RunE = withDataDir(func(cmd *cobra.Command, dir datadir.Dir, _ []string) error {
		if err := options.check(); err != nil {
			return err
		}
		table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		defer table.Flush()
		tell := func(what, finding string, problem error) {
			if problem != nil {
				fmt.Fprintf(table, "no\t%s\t%v\n", what, problem)
			} else {
				fmt.Fprintf(table, "yes\t%s\t%s\n", what, finding)
			}
		}
		unwritable := dir.Writable()
		tell("Data directory", string(dir), unwritable)
		bash, noBash := exec.LookPath("bash")
		tell("Terminal and labs", bash, noBash)
		var barred []string
		cards := course.Catalogue(lab.Load(lab.BuiltIn), nil, course.HostLacks).Cards()
		for _, card := range cards {
			if card.Unmet != "" {
				barred = append(barred, card.ID+": "+card.Unmet)
			}
		}
		if len(barred) > 0 {
			tell("Every lab", "", errors.New(strings.Join(barred, "\n\t\t")))
		} else {
			tell("Every lab", fmt.Sprintf("all %d run on %s", len(cards), runtime.GOOS), nil)
		}
		host, noEngine := docker.Find(cmd.Context())
		if noEngine != nil {
			noEngine = fmt.Errorf("%w, so they are simulated", noEngine)
		}
		tell("Real containers", host, noEngine)
		_, found, noFleet := options.fleet(cmd.Context(), dir, "doctor")
		tell("Classes and the demo", found.about, noFleet)
		if found.cpus > 0 {
			fmt.Fprintf(table, "\tSeats\t%d awake at once, on %d processors and %.1f GiB\n", found.seats(), found.cpus, float64(found.memory)/(1<<30))
		}
		if cmd.Flags().Changed("mode") {
			return errors.Join(unwritable, noFleet)
		}
		return errors.Join(unwritable, noBash)
	})
	return cmd
}
