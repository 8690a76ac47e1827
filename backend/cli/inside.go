package cli

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/launcher/inside/resident"
	"controlplane.example/playground/backend/runtime/docker/builtin"
	"controlplane.example/playground/backend/wire"
)

// insideCommand holds what runs in the image. Package inside describes each.
func insideCommand(programs []string) *cobra.Command {
	root := &cobra.Command{Use: "inside", Hidden: true}
	limit := root.PersistentFlags().Int64("limit", 0, "the most bytes that the volume may hold")
	broker := root.PersistentFlags().Bool("broker", false, "have the server's broker run the pods")
	add := func(use string, args int, run func(*cobra.Command, []string) error) {
		root.AddCommand(&cobra.Command{
			Use: use, Args: cobra.ExactArgs(args), RunE: run,
			PreRunE: func(*cobra.Command, []string) error { return resident.CheckPlace() },
		})
	}
	add("supervise", 0, func(cmd *cobra.Command, _ []string) error {
		return resident.Supervise(cmd.Context(), *broker, programs)
	})
	add("wipe TOPOLOGY", 1, func(_ *cobra.Command, args []string) error {
		var next *wire.Topology
		if err := json.Unmarshal([]byte(args[0]), &next); err != nil {
			return err
		}
		return resident.Wipe(next, *limit)
	})
	add("restore NAME", 1, func(_ *cobra.Command, args []string) error { return resident.Restore(args[0], *limit) })
	add("checkpoints", 0, func(cmd *cobra.Command, _ []string) error {
		all, err := resident.Checkpoints()
		if err != nil {
			return err
		}
		return json.NewEncoder(cmd.OutOrStdout()).Encode(all)
	})
	add("sealed SILENCE", 1, func(cmd *cobra.Command, args []string) error {
		silence, err := time.ParseDuration(args[0])
		if err != nil {
			return err
		}
		return resident.Sealed(cmd.Context(), silence)
	})
	add("meter", 0, func(cmd *cobra.Command, _ []string) error {
		ctx, cancel := context.WithCancel(cmd.Context())
		defer cancel()
		go func() {
			_, _ = io.Copy(io.Discard, cmd.InOrStdin())
			cancel()
		}()
		return resident.Meter(ctx, *limit, cmd.OutOrStdout())
	})
	// This one runs while the image is built.
	root.AddCommand(&cobra.Command{Use: "programs DIR", Args: cobra.ExactArgs(1), RunE: func(cmd *cobra.Command, args []string) error {
		return builtin.Ship(cmd.Context(), args[0])
	}})
	return root
}
