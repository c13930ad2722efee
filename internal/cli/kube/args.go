package kube

import (
	"fmt"

	"github.com/spf13/cobra"
)

// OneName checks that a command got the name of one object of a kind, and nothing more.
func OneName(kind string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("give the name of one %s: %s", kind, cmd.UseLine())
		}
		return nil
	}
}
