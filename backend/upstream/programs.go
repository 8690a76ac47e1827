// Package upstream lists the Kubernetes and etcd programs linked into the
// binary. Only the main package imports it, so that other packages' tests link
// quickly.
package upstream

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"controlplane.example/playground/backend/child"
	"controlplane.example/playground/backend/tap"
	"controlplane.example/playground/backend/upstream/apiserver"
	"controlplane.example/playground/backend/upstream/controllermanager"
	_ "controlplane.example/playground/backend/upstream/english" // skips kubectl's translations
	"controlplane.example/playground/backend/upstream/etcd"
	"controlplane.example/playground/backend/upstream/kubectl"
	"controlplane.example/playground/backend/upstream/scheduler"
	_ "controlplane.example/playground/backend/upstream/version" // stamps the version
	"controlplane.example/playground/backend/upstream/vitals"
	"controlplane.example/playground/backend/wire"
)

// serverFlags are the global flags that the servers' packages registered.
var serverFlags = pflag.CommandLine

// init undoes what linking the programs together does to each of them.
func init() {
	// cobra would give these to every command.
	pflag.CommandLine = pflag.NewFlagSet(os.Args[0], pflag.ExitOnError)
	// Importing etcdctl turns this on for the whole binary, and "kubectl del"
	// must not mean delete.
	cobra.EnablePrefixMatching = false
}

// Programs maps each program's name to its main function, which takes
// os.Args[1:], owns the process and returns its exit code.
var Programs = map[string]func(args []string) int{
	"etcd":                          component(etcd.Server),
	wire.ComponentAPIServer:         component(apiserver.Main),
	wire.ComponentScheduler:         component(scheduler.Main),
	wire.ComponentControllerManager: component(func(args []string, _ *tap.Line) int { return controllermanager.Main(args) }),
	"kubectl":                       kubectl.Main,
	"etcdctl":                       etcd.Ctl,
	"etcdutl":                       etcd.Utl,
}

// component ties a server's life and its taps to the supervisor that started it.
func component(main func([]string, *tap.Line) int) func([]string) int {
	return func(args []string) int {
		pflag.CommandLine = serverFlags
		line, err := tap.Open(func(heard io.Writer) (io.Writer, error) { return child.Attach(heard, func() { os.Exit(1) }) })
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			return 1
		}
		go vitals.Report(line)
		return main(args, line)
	}
}
