// Package cli is the playground's commands and flags.
package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/controlplane"
	"controlplane.example/playground/backend/datadir"
)

// Programs maps the other names of the binary to their main functions, which
// take os.Args[1:], own the process and return its exit code.
type Programs map[string]func(args []string) int

// Run runs a whole command line, with the binary's name, and returns the exit code.
func Run(ctx context.Context, args []string, programs Programs, stdout, stderr io.Writer) int {
	if main, ok := programs[filepath.Base(args[0])]; ok {
		return main(args[1:])
	}
	var err error
	if data, rest := cutData(args[1:]); len(rest) > 0 && programs[rest[0]] != nil {
		// The program handles its own flags and signals.
		var code int
		if code, err = runProgram(ctx, programs[rest[0]], data, rest); err == nil {
			return code
		}
	} else {
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		// A second interrupt ends this process at once. The sandbox cleans up without it.
		context.AfterFunc(ctx, stop)
		root := newRoot(slices.Sorted(maps.Keys(programs)))
		root.SetArgs(args[1:])
		root.SetOut(stdout)
		root.SetErr(stderr)
		if err = root.ExecuteContext(ctx); err == nil {
			return 0
		}
	}
	fmt.Fprintln(stderr, "playground:", err)
	return 1
}

func newRoot(programs []string) *cobra.Command {
	root := serveCommand()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Version = version()
	root.PersistentFlags().String("data", "", "state directory (default: $"+datadir.Variable+", or control-plane-playground in your data directory)")
	root.AddCommand(statusCommand(), traceCommand(), recordCommand(), logsCommand(), resetCommand(), nodeCommand(), trafficCommand(), labCommand(), sandboxCommand(programs))
	root.AddCommand(insideCommand(programs))
	root.AddCommand(faultCommands()...)
	root.AddCommand(repairCommands()...)
	root.AddCommand(sharedCommand(), doctorCommand())
	root.AddGroup(&cobra.Group{ID: "programs", Title: "Upstream programs:"})
	for _, name := range programs {
		// Only listed here: Run starts them before cobra sees their flags.
		root.AddCommand(&cobra.Command{Use: name, GroupID: "programs", Short: describeProgram(name), RunE: func(*cobra.Command, []string) error {
			return fmt.Errorf("only --data may come before %s", name)
		}})
	}
	return root
}

func version() string {
	own := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		own = info.Main.Version
	}
	kubernetes, etcd := controlplane.Versions()
	return fmt.Sprintf("%s (Kubernetes %s, etcd %s)", own, kubernetes, etcd)
}

func withDataDir(run func(*cobra.Command, datadir.Dir, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		dir, err := datadir.Resolve(cmd.Flag("data").Value.String())
		if err != nil {
			return err
		}
		return run(cmd, dir, args)
	}
}
