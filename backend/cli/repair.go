package cli

import "github.com/spf13/cobra"

func repairCommands() []*cobra.Command { return nil }
