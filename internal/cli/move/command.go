// Package move is `flotilla adopt` and `flotilla release`, which move objects between a running original and a fleet.
package move

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/cli/run"
)

type options struct {
	cluster *kube.Flags
	// adopt is the direction: to the fleet, or else back.
	adopt bool

	instanceID, originalID                             string
	fleetNamespace, argoCDNamespace, rolloutsNamespace string
	all, dryRun, force                                 bool
	settle, argoCDSettle, timeout                      time.Duration
	sharedRoutes                                       []string
}

// AdoptCommand returns `flotilla adopt`.
func AdoptCommand(cluster *kube.Flags) *cobra.Command {
	o := &options{cluster: cluster, adopt: true}
	cmd := o.command("adopt")
	cmd.Short = "Move Rollouts and Applications from a running original to a fleet"
	cmd.Long = `Move Rollouts and Applications from a running Argo Rollouts or Argo CD to the fleet with --instance-id.
Releases that are under way go on where they were. An Application moves when no operation is running.
What the fleet could not serve is refused and stays where it is. "flotilla release" is the way back.`
	cmd.Flags().BoolVar(&o.force, "force", false, `adopt even what "flotilla check" finds fault with`)
	cmd.Flags().StringSliceVar(&o.sharedRoutes, "shared-route-namespaces", nil, "the fleet's flag of this name")
	cmd.Flags().StringVar(&o.rolloutsNamespace, "argo-rollouts-lease-namespace", "", "namespace of Argo Rollouts' Lease (default: any)")
	return cmd
}

// ReleaseCommand returns `flotilla release`.
func ReleaseCommand(cluster *kube.Flags) *cobra.Command {
	o := &options{cluster: cluster}
	cmd := o.command("release")
	cmd.Short = "Give Rollouts and Applications back to the original controllers"
	cmd.Long = `Give Rollouts and Applications back to Argo Rollouts and Argo CD, and remove Flotilla's labels and finalizers
from them and from what they have created. The fleet need not be running.
Without --instance-id, --all cleans up after a fleet that has none.`
	return cmd
}

func (o *options) command(verb string) *cobra.Command {
	cmd := &cobra.Command{
		Use: verb + " (rollout|application|namespace) NAME... | --all",
		Example: fmt.Sprintf(`  flotilla %[1]s rollout web -n shop --instance-id new
  flotilla %[1]s application shop --instance-id new
  flotilla %[1]s namespace shop --instance-id new
  flotilla %[1]s --all --instance-id new`, verb),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return []string{"rollout", "application", "namespace"}, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			subjects, err := o.subjects(args, cmd.Flags().Changed("namespace"))
			if err = errors.Join(err, o.validate()); err != nil {
				return err
			}
			m, err := newMover(cmd.Context(), o, &report{out: cmd.OutOrStdout(), problems: cmd.ErrOrStderr()})
			if err != nil {
				return err
			}
			return m.run(cmd.Context(), subjects)
		},
	}
	fs := cmd.Flags()
	fs.StringVar(&o.instanceID, "instance-id", "", "the fleet's instance id")
	fs.StringVar(&o.originalID, "original-instance-id", "", "Argo Rollouts' own --instance-id, if it has one")
	fs.StringVar(&o.fleetNamespace, "fleet-namespace", "", "namespace of the fleet's Leases (default: the only one that has the fleet)")
	fs.StringVar(&o.argoCDNamespace, "argocd-namespace", "argocd", "Argo CD's namespace, which is also that of a named Application unless -n is given")
	fs.BoolVar(&o.all, "all", false, "every object, in all namespaces unless -n is given")
	fs.BoolVar(&o.dryRun, "dry-run", false, "say what would move, and change nothing")
	fs.DurationVar(&o.settle, "settle", 2*time.Second, "how long an object must stay unchanged before the other controller gets it")
	fs.DurationVar(&o.argoCDSettle, "argocd-settle", argoCDSettle, "how long nobody serves an Application that is being adopted, while Argo CD does the work that it has queued")
	fs.DurationVar(&o.timeout, "timeout", 5*time.Minute, "how long to wait for an Application's operation and for Argo CD")
	return cmd
}

func (o *options) validate() error {
	switch {
	case o.instanceID == "" && (o.adopt || !o.all):
		return errors.New("name the fleet with --instance-id: only a fleet that has one can share a cluster with the originals")
	case o.adopt && o.instanceID == o.originalID:
		return errors.New("the fleet's --instance-id must differ from --original-instance-id")
	case o.instanceID == "" && o.originalID != "":
		return errors.New("--original-instance-id needs --instance-id")
	case len(validation.IsValidLabelValue(o.originalID)) > 0:
		return fmt.Errorf("--original-instance-id %q is not a label's value", o.originalID)
	case o.settle < 0 || o.argoCDSettle < 0 || o.timeout <= 0:
		return errors.New("--settle and --argocd-settle must not be negative, and --timeout must be positive")
	}
	return run.CheckInstanceID(o.instanceID)
}

// A subject is an object that the user has named or, without a kind, everything in a namespace.
type subject struct{ kind, namespace, name string }

// subjects reads KIND NAME... and KIND/NAME..., as kubectl does.
func (o *options) subjects(args []string, namespaceGiven bool) (subjects []subject, _ error) {
	if o.all == (len(args) > 0) {
		return nil, errors.New("name what to move, such as rollout/web, application/shop or namespace/shop, or else pass --all")
	}
	current, err := o.cluster.Namespace()
	if err != nil {
		return nil, err
	}
	orElse := func(fallback string) string {
		if namespaceGiven {
			return current
		}
		return fallback
	}
	if o.all {
		return []subject{{namespace: orElse("")}}, nil
	}
	prefix := ""
	if len(args) > 1 && !strings.Contains(args[0], "/") {
		prefix, args = args[0]+"/", args[1:]
	}
	for _, arg := range args {
		word, name, _ := strings.Cut(prefix+arg, "/")
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			return nil, fmt.Errorf("%q names no object: write KIND/NAME or KIND NAME", prefix+arg)
		}
		var s subject
		switch strings.TrimSuffix(strings.ToLower(word), ".argoproj.io") {
		case "rollout", "rollouts", "ro":
			s = subject{kindRollout, current, name}
		case "application", "applications", "app", "apps":
			s = subject{kindApplication, orElse(o.argoCDNamespace), name}
		case "namespace", "namespaces", "ns":
			s = subject{namespace: name}
		default:
			return nil, fmt.Errorf("cannot move a %q: name a rollout, an application or a namespace", word)
		}
		if !slices.Contains(subjects, s) {
			subjects = append(subjects, s)
		}
	}
	return subjects, nil
}
