package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/wire"
)

func flagCommand() *cobra.Command {
	edit := func(use, short, example string, parse func(string) (name, value string, err error)) *cobra.Command {
		cmd := &cobra.Command{
			Use: use, Short: short, Example: example, Args: cobra.MinimumNArgs(2),
			RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, args []string) error {
				change := wire.FlagChange{Component: args[0], Flags: map[string]string{}}
				for _, arg := range args[1:] {
					name, value, err := parse(strings.TrimLeft(arg, "-"))
					if err != nil {
						return err
					}
					change.Flags[name] = value
				}
				if err := post(cmd.Context(), dir, "/api/flags", &change); err != nil {
					return err
				}
				cmd.Printf("Saved %s. If that changed it, %s restarts.\n", printable(change.File), args[0])
				return nil
			}),
		}
		// What follows the component is that program's flags, not ours.
		cmd.Flags().SetInterspersed(false)
		return cmd
	}
	return family("flag", "Change a flag in a component's manifest, as you could with an editor",
		edit("set COMPONENT --FLAG[=VALUE]...", "Add or change flags; nothing checks them", "  playground flag set kube-scheduler --v=4", func(arg string) (string, string, error) {
			name, value, valued := strings.Cut(arg, "=")
			if !valued {
				value = "true"
			} else if value == "" {
				return "", "", fmt.Errorf("--%s has an empty value; to remove it, use \"playground flag unset\"", name)
			}
			return name, value, nil
		}),
		edit("unset COMPONENT --FLAG...", "Remove flags", "  playground flag unset kube-scheduler --v", func(arg string) (string, string, error) {
			name, _, _ := strings.Cut(arg, "=")
			return name, "", nil
		}),
	)
}
