package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/datadir"
)

func recordCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use: "record FILE", Args: cobra.ExactArgs(1),
		Short: "Save the run so far as one HTML file that replays offline",
		Long: `Save the run so far as one HTML file that replays offline.

It holds the trace and the objects in it, with ConfigMaps and plain env values.
It holds no credential, Secret data, log or terminal text.`,
		Example: "  playground record rollout.html",
		RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, args []string) error {
			// The file is touched only once the whole recording is here.
			var page bytes.Buffer
			if err := errors.Join(follow(cmd.Context(), dir, "/api/recording", copyTo(&page)), cmd.Context().Err()); err != nil {
				return err
			}
			if err := writeNew(args[0], page.Bytes(), force); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Saved %s (%d KiB). Open it in a browser.\n", args[0], page.Len()>>10)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace the file if it exists")
	return cmd
}

func writeNew(name string, content []byte, force bool) error {
	mode := os.O_EXCL
	if force {
		mode = os.O_TRUNC
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|mode, 0o644) //nolint:gosec // it is made to be shared
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists; choose another name, or replace it with --force", name)
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil && !force {
		os.Remove(name)
	}
	return err
}
