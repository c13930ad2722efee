package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/cli/preview"
)

// The exit codes of diff are those of diff(1) and kubectl diff.
const (
	exitDifferent = 1
	exitTrouble   = 2
)

type diffOptions struct {
	revisions  []string
	serverSide bool
}

func diffCommand(flags *kube.Flags) *cobra.Command {
	var o diffOptions
	cmd := &cobra.Command{
		Use:   "diff NAME",
		Short: "Show what a sync would change",
		Long: `Show what a sync would change. The values of Secrets are masked.

The sources are fetched and rendered on this machine, with the credentials of the control namespace, which you must be
allowed to read.

Exit codes: 0 no difference, 1 differences, 2 error.`,
	}
	trouble := func(err error) error {
		if _, coded := errors.AsType[*kube.ExitError](err); err == nil || coded {
			return err
		}
		return &kube.ExitError{Code: exitTrouble, Err: err}
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error { return trouble(kube.OneName("Application")(cmd, args)) }
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return trouble(connect(flags, o.run)(cmd, args)) }
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return trouble(err) })
	addRevisionFlag(cmd, &o.revisions)
	cmd.Flags().BoolVar(&o.serverSide, "server-side", false, "have the API server predict the result, by a dry run")
	return cmd
}

func (o *diffOptions) run(ctx context.Context, t target, _ []string) error {
	app, err := t.Get(ctx)
	if err != nil {
		return err
	}
	if err := checkRevisions(app, o.revisions); err != nil {
		return err
	}
	control, err := preview.ReadControl(ctx, t.Client, t.control)
	if err = errors.Join(err, control.NoSecrets); err != nil {
		return err
	}
	config, err := t.flags.RESTConfig()
	if err != nil {
		return err
	}
	previewer := preview.New(config, control)
	defer previewer.Close()
	_, comparison, err := previewer.Compare(ctx, app, preview.Options{Revisions: o.revisions, ServerSide: o.serverSide})
	if err != nil {
		return err
	}
	return printDiffs(t.Out, comparison.Items, argocd.NewSecretMask(control.Sources.Config))
}

func printDiffs(out io.Writer, items []compare.Item, secrets argocd.SecretMask) error {
	var refusals []error
	differing := 0
	for _, item := range items {
		if err := errors.Join(item.Refusal, item.Doubt); err != nil {
			refusals = append(refusals, fmt.Errorf("%s: %w", item.Key, err))
		}
		if item.Refusal != nil || !item.Drifted() {
			continue
		}
		if verdict := item.Prune(nil); item.Surplus() && verdict.Spared() {
			fmt.Fprintf(out, "# %s has left the sources, and stays: %s\n", kube.OneLine(objectName(item.Kind, item.Namespace, item.Name)), kube.OneLine(verdict.Reason))
			continue
		}
		before, after := item.Diff.Live, item.Diff.Predicted
		if item.Surplus() {
			before, after = item.Live.DeepCopy(), nil
			before.SetManagedFields(nil)
			unstructured.RemoveNestedField(before.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		}
		differing++
		if err := printDiff(out, objectName(item.Kind, item.Namespace, item.Name), secrets.Hide(before, after)); err != nil {
			return err
		}
	}
	if len(refusals) > 0 || differing == 0 {
		return errors.Join(refusals...)
	}
	return &kube.ExitError{Code: exitDifferent, Err: fmt.Errorf("%d of %d objects differ", differing, len(items))}
}

func printDiff(out io.Writer, name string, sides []*unstructured.Unstructured) error {
	var lines [2][]string
	for i, side := range sides {
		if side != nil {
			text, err := yaml.Marshal(side.Object)
			if err != nil {
				return err
			}
			lines[i] = difflib.SplitLines(strings.TrimSuffix(string(text), "\n"))
		}
	}
	name = kube.OneLine(name)
	return difflib.WriteUnifiedDiff(out, difflib.UnifiedDiff{A: lines[0], B: lines[1], FromFile: name + " (live)", ToFile: name + " (desired)", Context: 3})
}
