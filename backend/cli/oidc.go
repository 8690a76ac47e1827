package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"controlplane.example/playground/backend/datadir"
	"controlplane.example/playground/backend/wire"
)

func oidcCommand() *cobra.Command {
	var login wire.Login
	var lifetime time.Duration
	token := &cobra.Command{
		Use: "token USER", Short: "Print an ID token for any user; no password is asked", Args: cobra.ExactArgs(1),
		Example: `  kubectl config set-credentials ada --token="$(playground oidc token ada --group developers)"`,
		RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, args []string) error {
			login.User, login.Seconds = args[0], int(lifetime.Seconds())
			if err := post(cmd.Context(), dir, "/api/oidc/token", &login); err != nil {
				return err
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), printable(login.Token))
			return err
		}),
	}
	token.Flags().StringSliceVar(&login.Groups, "group", nil, "a group of the user; may be repeated")
	token.Flags().DurationVar(&lifetime, "duration", time.Hour, "how long the token lasts; negative for one that has expired")
	return family("oidc", "Use the built-in OpenID Connect issuer", token, &cobra.Command{
		Use: "url", Short: "Print the issuer's URL, for --oidc-issuer-url", Args: cobra.NoArgs,
		RunE: withDataDir(func(cmd *cobra.Command, dir datadir.Dir, _ []string) error {
			var issuer wire.Issuer
			if err := get(cmd.Context(), dir, "/api/oidc", &issuer); err != nil {
				return err
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), printable(issuer.URL))
			return err
		}),
	})
}
