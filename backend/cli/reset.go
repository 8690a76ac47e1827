package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/wire"
)

func resetCommand() *cobra.Command {
	var topology func() (*wire.Topology, error)
	cmd := &cobra.Command{
		Use: "reset", Args: cobra.NoArgs,
		Short: "Replace the cluster with a new one, however broken it is; the terminal's files stay",
		Long:  "Replace the cluster with a new one, however broken it is. The terminal's files and the checkpoints stay.\nWithout --etcd-members and --ha, the topology is the last one chosen.",
		RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, _ []string) error {
			next, err := topology()
			if err != nil {
				return err
			}
			var request bytes.Buffer
			if next != nil {
				_ = json.NewEncoder(&request).Encode(next)
			}
			body, err := call(cmd.Context(), dir, http.MethodPost, "/api/reset", &request)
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
			if err := launcher(dir).Wipe(next); err != nil {
				return err
			}
			cmd.Println("The cluster is removed. The next start makes a new one.")
			return nil
		}),
	}
	topology = topologyFlags(cmd)
	return cmd
}
