package cli

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/datadir"
)

func resetCommand() *cobra.Command {
	return &cobra.Command{
		Use: "reset", Args: cobra.NoArgs,
		Short: "Replace the cluster with a new one, however broken it is; the terminal's files stay",
		RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, _ []string) error {
			body, err := call(cmd.Context(), dir, http.MethodPost, "/api/reset", nil)
			if err == nil {
				cmd.Println("The cluster is new and ready.")
				return body.Close()
			}
			if !errors.Is(err, datadir.ErrNotRunning) {
				return err
			}
			if !dir.Exists() {
				return fmt.Errorf("%s holds no playground; name its directory with --data", dir)
			}
			claim, err := dir.Claim()
			if err != nil {
				return err
			}
			defer claim.Close()
			if err := launcher(dir).Wipe(); err != nil {
				return err
			}
			cmd.Println("The cluster is removed. The next start makes a new one.")
			return nil
		}),
	}
}
