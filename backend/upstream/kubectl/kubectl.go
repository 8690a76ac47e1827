// Package kubectl runs upstream's kubectl.
package kubectl

import (
	"k8s.io/component-base/cli"
	"k8s.io/component-base/logs"
	"k8s.io/kubectl/pkg/cmd"
	"k8s.io/kubectl/pkg/cmd/util"
)

// Main runs kubectl, which reads os.Args itself. It exits on an error.
func Main(args []string) int {
	// kubectl logs while it builds its commands, before any flag is parsed.
	_, _ = logs.GlogSetter(cmd.GetLogVerbosity(args))
	util.CheckErr(cli.RunNoErrOutput(cmd.NewDefaultKubectlCommand()))
	return 0
}
