package fleet

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flotilla-dev/flotilla/api/crds"
)

// CRDsCommand returns `flotilla crds`.
func CRDsCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "crds [FAMILY...]",
		Short:     "Print CustomResourceDefinitions as YAML",
		Long:      "Print the CustomResourceDefinitions of some families, or of all: " + strings.Join(crds.Families(), ", ") + ".",
		Example:   "  flotilla crds rollouts | kubectl apply --server-side -f -",
		ValidArgs: crds.Families(),
		RunE: func(cmd *cobra.Command, families []string) error {
			if len(families) == 0 {
				families = crds.Families()
			}
			var all []byte
			for _, family := range slices.Compact(slices.Sorted(slices.Values(families))) {
				documents, err := crds.Family(family)
				if err != nil {
					return err
				}
				all = append(all, documents...)
			}
			_, err := cmd.OutOrStdout().Write(all)
			return err
		},
	}
}
