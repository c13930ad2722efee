package fleet

import (
	"github.com/spf13/cobra"

	"github.com/flotilla-dev/flotilla/api/crds"
)

// CRDsCommand returns `flotilla crds`.
func CRDsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "crds",
		Short:   "Print all CustomResourceDefinitions as YAML",
		Example: "  flotilla crds | kubectl apply --server-side -f -",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(crds.YAML())
			return err
		},
	}
}
