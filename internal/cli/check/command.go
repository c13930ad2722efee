// Package check is `flotilla check`, which says what would change if a fleet took over, and changes nothing.
package check

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

type options struct {
	cluster *kube.Flags
	output  kube.Output

	compare, serverSide bool
	// namespace is empty for all.
	namespace, controlNamespace string
	// ourRules and theirRules are folders of health rules.
	ourRules, theirRules string
	sharedRoutes         []string
}

// Command returns `flotilla check`.
func Command(cluster *kube.Flags) *cobra.Command {
	o := &options{cluster: cluster}
	var files []string
	cmd := &cobra.Command{
		Use:   "check [FILE|FOLDER|-]...",
		Short: "List what a fleet would refuse or judge differently, without changing anything",
		Long: `List every object that uses something unsupported, every setting that has no effect, and every kind that would
lose its health rule.
With files it needs no cluster. Without, it reads all namespaces unless -n is given, and needs only get and list.

The exit code is 0 if nothing was found, 2 if something was, and 1 if nothing was found but the check is incomplete.`,
		Example: `  flotilla check
  flotilla check --compare
  flotilla check deploy/
  helm template shop ./chart | flotilla check -`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			files = append(files, args...)
			switch {
			case o.output == kube.Name:
				return errors.New("-o name does not apply here: use json or yaml")
			case o.compare && len(files) > 0:
				return errors.New("--compare sets Applications against their status in a cluster, so it takes no files")
			case cmd.Flags().Changed("namespace"):
				o.namespace, _ = cluster.Namespace() // Cannot fail when the flag is set.
			}
			c := newChecker(o)
			if len(files) > 0 {
				err = c.checkFiles(cmd.Context(), files, cmd.InOrStdin())
			} else {
				err = c.checkCluster(cmd.Context())
			}
			if err = errors.Join(err, cmd.Context().Err()); err == nil {
				err = c.checkHealthRules()
			}
			if err != nil {
				return err
			}
			return c.print(cmd.OutOrStdout(), o.output)
		},
	}
	fs := cmd.Flags()
	fs.StringArrayVarP(&files, "filename", "f", nil, "file or folder to check, or - for standard input; may be repeated")
	fs.BoolVar(&o.compare, "compare", false, "also render and diff each Application, and list disagreements with its status and what would be pruned")
	fs.BoolVar(&o.serverSide, "server-side-diff", false, "compare as a fleet with this flag does")
	fs.StringVar(&o.controlNamespace, "argocd-namespace", "argocd", "namespace of argocd-cm, projects, and repository and cluster Secrets")
	fs.StringVar(&o.ourRules, "health-rules", "", "folder of health rules that the fleet will have")
	fs.StringVar(&o.theirRules, "argocd-health-rules", "", "the folder resource_customizations of your Argo CD's source, to tell exactly which kinds it has rules for")
	fs.StringSliceVar(&o.sharedRoutes, "shared-route-namespaces", nil, "check as a fleet with this flag does")
	o.output.AddFlag(cmd)
	return cmd
}
