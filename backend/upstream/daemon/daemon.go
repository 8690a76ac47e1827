// Package daemon runs a Kubernetes server from its upstream options.
//
// Upstream's commands keep their options private, which leaves no place for a
// tap. This gives the same flags, logging and metrics to a function of ours.
package daemon

import (
	"context"

	"github.com/spf13/cobra"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/rest"
	"k8s.io/component-base/cli"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/cli/globalflag"
	"k8s.io/component-base/compatibility"
	"k8s.io/component-base/featuregate"
	"k8s.io/component-base/logs"
	logsapi "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register"          // --logging-format=json
	_ "k8s.io/component-base/metrics/prometheus/clientgo" // client and work queue metrics
	_ "k8s.io/component-base/metrics/prometheus/version"  // kubernetes_build_info
	"k8s.io/component-base/version/verflag"

	"controlplane.example/playground/backend/controlplane"
)

// Daemon is one server's command line.
type Daemon struct {
	Name    string
	Flags   *cliflag.NamedFlagSets
	Logs    *logsapi.LoggingConfiguration
	Globals compatibility.ComponentGlobalsRegistry
	// Run serves, once the flags are parsed. SIGTERM ends its context.
	Run func(context.Context) error
}

// Main runs the server and returns its exit code.
func (d Daemon) Main(args []string) int {
	apiServerHostname = Node
	controlplane.RereadCertificates()
	cmd := &cobra.Command{
		Use:          d.Name,
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		// cli.Run reads the feature gates, so they are set before it logs.
		PersistentPreRunE: func(*cobra.Command, []string) error { return d.Globals.Set() },
		RunE: func(cmd *cobra.Command, _ []string) error {
			verflag.PrintAndExitIfRequested()
			gates := d.Globals.FeatureGateFor(compatibility.DefaultKubeComponent)
			if err := logsapi.ValidateAndApply(d.Logs, gates); err != nil {
				return err
			}
			cliflag.PrintFlags(cmd.Flags())
			rest.SetDefaultWarningHandler(rest.NoWarnings{})
			gates.(featuregate.MutableFeatureGate).AddMetrics()
			d.Globals.AddMetrics()
			return d.Run(genericapiserver.SetupSignalContext())
		},
	}
	global := d.Flags.FlagSet("global")
	verflag.AddFlags(global)
	globalflag.AddGlobalFlags(global, d.Name, logs.SkipLoggingConfigurationFlags())
	for _, set := range d.Flags.FlagSets {
		cmd.Flags().AddFlagSet(set)
	}
	cliflag.SetUsageAndHelpFunc(cmd, *d.Flags, 0)
	cmd.SetArgs(args)
	return cli.Run(cmd)
}
