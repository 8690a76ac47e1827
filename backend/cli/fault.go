package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/wait"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/wire"
)

func faultCommands() []*cobra.Command { return []*cobra.Command{breakCommand(), healCommand()} }

func breakCommand() *cobra.Command {
	var list, asJSON bool
	fault := wire.Fault{Options: map[string]string{}}
	run := withDataDir(func(cmd *cobra.Command, dir datadir.Dir, args []string) error {
		if list {
			return listFaults(cmd, dir, args, asJSON)
		}
		if err := nameFault(&fault, args); err != nil {
			return fmt.Errorf(`%w; "playground break --list" shows them all`, err)
		}
		if err := post(cmd.Context(), dir, "/api/break", &fault); err != nil {
			return err
		}
		if asJSON {
			return json.NewEncoder(cmd.OutOrStdout()).Encode(fault)
		}
		cmd.Println(printable(fault.Summary))
		return nil
	})
	cmd := &cobra.Command{
		Use: "break FAULT TARGET", Short: "Break a part of the cluster, for real",
		Long: `Break a part of the cluster, for real. Faults combine, and "playground heal" ends them.`,
		Example: `  playground break --list
  playground break --list slow-disk
  playground break stop kube-scheduler
  playground break slow-disk etcd-2 --delay 500ms`,
		// A fault's options are known only to the running playground.
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			flags := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError)
			flags.SetOutput(io.Discard)
			flags.AddFlagSet(cmd.Flags())
			flags.AddFlagSet(cmd.InheritedFlags())
			if err := flags.Parse(cutOptions(args, flags, fault.Options)); err != nil {
				return err
			}
			if help, _ := flags.GetBool("help"); help && flags.NArg() == 0 {
				return cmd.Help()
			} else if help {
				list = true
			}
			for name, value := range fault.Options {
				if value == "" {
					return fmt.Errorf(`--%s needs a value; "playground break --list FAULT" shows a fault's options`, name)
				}
			}
			return run(cmd, flags.Args())
		},
	}
	cmd.Flags().BoolVar(&list, "list", false, "list the faults, or one of them, with their targets and options")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&fault.Hidden, "hidden", false, "show only its symptoms, as in a lab")
	return cmd
}

// cutOptions moves each long flag that is not the command's own into options.
func cutOptions(args []string, own *pflag.FlagSet, options map[string]string) (rest []string) {
	for at := 0; at < len(args); at++ {
		flag, long := strings.CutPrefix(args[at], "--")
		name, value, joined := strings.Cut(flag, "=")
		if !long || name == "" || own.Lookup(name) != nil {
			rest = append(rest, args[at])
			continue
		}
		if !joined && at+1 < len(args) && !strings.HasPrefix(args[at+1], "--") {
			at++
			value = args[at]
		}
		options[name] = value
	}
	return rest
}

func nameFault(fault *wire.Fault, args []string) error {
	if len(args) == 0 || len(args) > 2 {
		return errors.New("name one fault and one target")
	}
	fault.Name, fault.Target = args[0], strings.Join(args[1:], "")
	return nil
}

func listFaults(cmd *cobra.Command, dir datadir.Dir, args []string, asJSON bool) error {
	var kinds []wire.FaultKind
	if err := get(cmd.Context(), dir, "/api/faults", &kinds); err != nil {
		return err
	}
	if len(args) > 0 {
		var names []string
		for _, kind := range kinds {
			if !slices.Contains(names, kind.Name) {
				names = append(names, kind.Name)
			}
		}
		if kinds = slices.DeleteFunc(kinds, func(kind wire.FaultKind) bool { return kind.Name != args[0] }); len(kinds) == 0 {
			return fmt.Errorf("there is no fault %q; the faults are %s", args[0], printable(strings.Join(names, ", ")))
		}
	}
	if asJSON {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(kinds)
	}
	for at, kind := range kinds {
		if at == 0 || kind.Layer != kinds[at-1].Layer {
			cmd.Printf("%s%s\n", strings.Repeat("\n", min(at, 1)), printable(kind.Layer))
		}
		name := kind.Name
		for _, line := range describeKind(kind) {
			cmd.Printf("  %-17s %s\n", printable(name), printable(line))
			name = ""
		}
	}
	return nil
}

func describeKind(kind wire.FaultKind) []string {
	summary := kind.Summary
	if kind.Destroys {
		summary += " [destroys data]"
	}
	if kind.Modelled {
		summary += " [modelled]"
	}
	lines := []string{summary, "  targets: " + strings.Join(kind.Targets, ", ")}
	for _, option := range kind.Options {
		line := fmt.Sprintf("  --%s: %s", option.Name, option.Help)
		if len(option.Choices) > 0 {
			line += ": " + strings.Join(option.Choices, ", ")
		}
		if option.Default != "" {
			line += " (default " + option.Default + ")"
		}
		lines = append(lines, line)
	}
	return lines
}

func healCommand() *cobra.Command {
	var all bool
	var patience time.Duration
	cmd := &cobra.Command{
		Use: "heal FAULT TARGET", Short: "End one fault, or with --all every one",
		RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, args []string) error {
			if all && len(args) == 0 {
				return healAll(cmd, dir, patience)
			}
			var fault wire.Fault
			if all || nameFault(&fault, args) != nil {
				return errors.New(`give either one fault and its target, or --all; "playground status" shows those in force`)
			}
			if err := post(cmd.Context(), dir, "/api/heal", &fault); err != nil {
				return err
			}
			cmd.Println(printable(fault.Summary))
			return nil
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "heal every fault, and wait until the cluster is ready")
	cmd.Flags().DurationVar(&patience, "wait", 90*time.Second, "how long --all waits for that; 0 does not wait")
	return cmd
}

func healAll(cmd *cobra.Command, dir datadir.Dir, patience time.Duration) error {
	var healing wire.Healing
	if err := post(cmd.Context(), dir, "/api/heal/all", &healing); err != nil {
		return err
	}
	for _, fault := range healing.Healed {
		cmd.Println(printable(fault.Summary))
	}
	if len(healing.Healed) == 0 {
		cmd.Println("No fault is in force.")
	}
	if patience <= 0 {
		return nil
	}
	var status wire.Status
	said := false
	err := wait.PollUntilContextTimeout(cmd.Context(), 250*time.Millisecond, patience, true, func(context.Context) (bool, error) {
		err := get(cmd.Context(), dir, "/api/status", &status)
		if err == nil && status.Phase != wire.PhaseReady && !said {
			cmd.Printf("Waiting for the cluster: %s\n", printable(status.Problem))
			said = true
		}
		return status.Phase == wire.PhaseReady, err
	})
	if wait.Interrupted(err) {
		return fmt.Errorf(`no fault is left, but the cluster is still %s: %s; repair that by hand, or run "playground reset"`, status.Phase, printable(status.Problem))
	}
	if err == nil {
		cmd.Println("The cluster is ready.")
	}
	return err
}

// printFaults is a part of the status.
func printFaults(out io.Writer, faults []wire.Fault) {
	if len(faults) == 0 {
		return
	}
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(w, "\nFAULT\tTARGET\tAGE\tDETAIL")
	for _, f := range faults {
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\n", printable(f.Name), printable(f.Target), time.Since(f.Since).Round(time.Second), printable(f.Summary))
	}
	_ = w.Flush()
}
