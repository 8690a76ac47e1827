package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/child"
	"controlplane.example/playground/backend/sandbox"
)

// sandboxCommand is what a launcher runs.
func sandboxCommand(programs []string) *cobra.Command {
	return &cobra.Command{
		Use: "sandbox DIR RUN_DIR DOCKER_HOST", Hidden: true, Args: cobra.ExactArgs(3),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, cancel := context.WithCancel(cmd.Context())
			defer cancel()
			line, err := child.Attach(io.Discard, cancel)
			if err != nil {
				return err
			}
			return sandbox.Run(ctx, sandbox.Config{
				Dir: args[0], RunDir: args[1], DockerHost: args[2], Programs: programs,
				Listening: func() { _, _ = line.Write([]byte{'\n'}) },
			})
		},
	}
}
