package cli

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/wire"
)

func certsCommand() *cobra.Command {
	return family("certs", "Check and renew certificates, as kubeadm certs does",
		&cobra.Command{
			Use: "check-expiration", Short: "Print when each certificate expires", Args: cobra.NoArgs,
			RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, _ []string) error {
				var certificates []wire.Certificate
				if err := get(cmd.Context(), dir, "/api/certificates", &certificates); err != nil {
					return err
				}
				return printCertificates(cmd.OutOrStdout(), certificates)
			}),
		},
		repairCommand("renew NAME|all", "Sign a new certificate, and have its holder use it", "/api/certificates/renew"),
	)
}

func printCertificates(out io.Writer, certificates []wire.Certificate) error {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(w, "CERTIFICATE\tEXPIRES\tRESIDUAL TIME\tAUTHORITY\tUSER")
	for _, c := range certificates {
		expires, left := "unreadable", "-"
		if at, err := time.Parse(time.RFC3339, c.Expires); err == nil {
			if expires, left = at.UTC().Format("Jan 02, 2006 15:04 MST"), "EXPIRED"; time.Until(at) > 0 {
				left = duration.ShortHumanDuration(time.Until(at))
			}
		}
		fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", printable(c.Name), expires, left, printable(cmp.Or(c.Authority, "itself")), printable(cmp.Or(c.Problem, c.User)))
	}
	return w.Flush()
}
