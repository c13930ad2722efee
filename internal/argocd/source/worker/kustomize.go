package worker

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/spf13/pflag"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
)

// Kustomize's errors print objects, patches and literals, any of which may be secret.
var (
	quotedConfig  = regexp.MustCompile("(?s) with config: `.*`:")
	quotedContent = regexp.MustCompile(`(?s)(node contents|literal sources?|invalid map key|in object|unknown anchor|cannot unmarshal !!\w+|\[patch)[: ].*`)
)

func kustomize(job render.Job, ask render.Ask) ([][]byte, error) {
	options, err := buildOptions(job.KustomizeOptions)
	if err != nil {
		return nil, fmt.Errorf("kustomize.buildOptions in argocd-cm: %w", err)
	}
	files := &kustomizeFiles{job: job, ask: ask, mounts: []render.Origin{{}}}
	defer func() {
		if files.usedSchema {
			openapi.ResetOpenAPI() // it is global, and the next job is someone else's
		}
	}()
	built, err := krusty.MakeKustomizer(options).Run(files, path.Join(mountPoint(0), job.Dir))
	if files.failure != nil {
		return nil, files.failure
	}
	if err != nil {
		message := quotedContent.ReplaceAllString(quotedConfig.ReplaceAllString(err.Error(), ":"), "$1 ...")
		return nil, errors.New(strings.ReplaceAll(message, mountPoint(0)+"/", ""))
	}
	var output render.Output
	for _, resource := range built.Resources() {
		encoded, err := resource.MarshalJSON()
		if err != nil {
			return nil, fmt.Errorf("%s cannot be written as JSON", resource.CurId())
		}
		if err := output.AddText("kustomize's output", encoded); err != nil {
			return nil, err
		}
	}
	return output.Objects, nil
}

func buildOptions(text string) (*krusty.Options, error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	restrictor := flags.String("load-restrictor", "", "")
	reorder := flags.String("reorder", "", "")
	managedBy := flags.Bool("enable-managedby-label", false, "")
	// These are set for a whole installation. Only the kustomizations that need them are refused.
	flags.String("helm-command", "", "")
	for _, name := range []string{"enable-helm", "enable-alpha-plugins", "enable-exec"} {
		flags.Bool(name, false, "")
	}
	if err := flags.Parse(strings.Fields(text)); err != nil {
		return nil, err
	}
	options := krusty.MakeDefaultOptions()
	options.AddManagedbyLabel = *managedBy
	options.Reorder = cmp.Or(krusty.ReorderOption(*reorder), krusty.ReorderOptionUnspecified)
	if *restrictor == types.LoadRestrictionsNone.String() {
		options.LoadRestrictions = types.LoadRestrictionsNone
	}
	return options, nil
}
