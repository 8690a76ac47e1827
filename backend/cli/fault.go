package cli

import "github.com/spf13/cobra"

func faultCommands() []*cobra.Command { return nil }
