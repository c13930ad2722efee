// Package synthesizer is `flotilla synthesizer` and `flotilla executor`.
package synthesizer

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/eno/ledger"
	"github.com/flotilla-dev/flotilla/internal/reconcile"
)

const pageSize = 500

// Command returns `flotilla synthesizer`.
func Command(flags *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{Use: "synthesizer", Aliases: []string{"synthesizers"}, Short: "Follow the rollouts of Synthesizers"}
	cmd.AddCommand(statusCommand(flags))
	return cmd
}

func statusCommand(flags *kube.Flags) *cobra.Command {
	var (
		output    kube.Output
		namespace string
	)
	cmd := &cobra.Command{
		Use:   "status [NAME]",
		Short: "Show how many Compositions are updated, pending and failed, and the time left",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, names []string) error {
			c, err := flags.Client(enov1.AddToScheme, corev1.AddToScheme)
			if err != nil {
				return err
			}
			rollouts, err := readRollouts(cmd.Context(), c, names, namespace)
			switch {
			case err != nil:
				return kube.WithRemedy(err)
			case output != "" && len(names) == 1:
				return output.Encode(cmd.OutOrStdout(), rollouts[0])
			case output != "":
				return output.Encode(cmd.OutOrStdout(), rollouts)
			case len(rollouts) == 0:
				cmd.PrintErrln("No Synthesizers found.")
				return nil
			}
			return printRollouts(cmd.OutOrStdout(), rollouts)
		},
	}
	output.AddFlag(cmd)
	cmd.Flags().StringVar(&namespace, "synthesis-namespace", "", "the fleet's namespace for synthesis pods (default: look for it)")
	return cmd
}

func readRollouts(ctx context.Context, c client.Client, names []string, namespace string) ([]*rollout, error) {
	synths, err := synthesizers(ctx, c, names)
	if err != nil {
		return nil, err
	}
	pacing, err := findLedger(ctx, c, namespace)
	if err != nil {
		return nil, err
	}
	rollouts, byName := []*rollout{}, map[string]*rollout{}
	for _, synth := range synths {
		byName[synth.Name] = newRollout(&synth)
		rollouts = append(rollouts, byName[synth.Name])
	}
	for page, err := range reconcile.Pages(ctx, c, &enov1.CompositionList{}, client.Limit(pageSize)) {
		if err != nil {
			return nil, err
		}
		for _, comp := range page.Items {
			if r := byName[comp.Spec.Synthesizer.Name]; r != nil {
				r.count(&comp)
			}
		}
	}
	for _, r := range rollouts {
		r.conclude(pacing, time.Now())
	}
	return rollouts, nil
}

func synthesizers(ctx context.Context, c client.Client, names []string) ([]enov1.Synthesizer, error) {
	if len(names) == 1 {
		one := make([]enov1.Synthesizer, 1)
		return one, c.Get(ctx, client.ObjectKey{Name: names[0]}, &one[0])
	}
	var all enov1.SynthesizerList
	err := c.List(ctx, &all)
	return all.Items, err
}

// findLedger returns nil if there is none, as before a fleet's first synthesis.
func findLedger(ctx context.Context, c client.Client, namespace string) (*ledger.Ledger, error) {
	var found corev1.ConfigMapList
	err := c.List(ctx, &found, client.InNamespace(namespace), client.MatchingFields{"metadata.name": ledger.Name})
	switch {
	case apierrors.IsForbidden(err) && namespace == "":
		return nil, fmt.Errorf("%w; pass --synthesis-namespace to read only there", err)
	case err != nil || len(found.Items) == 0:
		return nil, err
	case len(found.Items) > 1:
		return nil, fmt.Errorf("fleets synthesize in both %s and %s; choose with --synthesis-namespace", found.Items[0].Namespace, found.Items[1].Namespace)
	}
	return ledger.Read(&found.Items[0])
}
