package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"unicode"

	"helm.sh/helm/v4/pkg/chart/common"
	valuesutil "helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	release "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/generated"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/internal/manifest"
)

// helm does what `helm template` does, from Helm's own loader and engine. Its install action would also bring in
// its Kubernetes, SQL and plugin runtimes, and its schema validation reads local files.
type helm struct {
	job     render.Job
	options v1alpha1.ApplicationSourceHelm
	ask     render.Ask
}

func renderChart(job render.Job, ask render.Ask) ([][]byte, error) {
	h := helm{job: job, options: *cmp.Or(job.Source.Helm, &v1alpha1.ApplicationSourceHelm{}), ask: ask}
	values, err := h.values()
	if err != nil {
		return nil, err
	}
	loaded, err := h.load(values)
	if err != nil {
		return nil, err
	}
	capabilities, err := h.capabilities(loaded)
	if err != nil {
		return nil, err
	}
	validated := h.options.SkipSchemaValidation
	templates := generated.Chart{Ask: ask, Namespace: job.Namespace, Render: func(functions template.FuncMap) ([][]byte, error) {
		scope, err := h.scope(loaded, values, capabilities) // anew each time, since templates can change it
		if err == nil && !validated {
			err = h.validateScope(loaded, scope)
		}
		if validated = err == nil; err != nil {
			return nil, err
		}
		files, err := engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(context.Background(), loaded, scope)
		if err != nil {
			return nil, err
		}
		return h.collect(files)
	}}
	if job.ReleaseOnly {
		digest, err := templates.Release()
		return [][]byte{[]byte(digest)}, err
	}
	objects, err := templates.Objects()
	if err != nil {
		return nil, err
	}
	return h.withCRDs(loaded, objects)
}

// scope builds what templates see as their dot.
func (h helm) scope(loaded *chart.Chart, values map[string]any, capabilities *common.Capabilities) (common.Values, error) {
	options := common.ReleaseOptions{
		Name: cmp.Or(h.options.ReleaseName, h.job.Name), Namespace: cmp.Or(h.options.Namespace, h.job.Namespace, "default"),
		Revision: 1, IsInstall: true,
	}
	if err := chartutil.ValidateReleaseName(options.Name); err != nil {
		return nil, fmt.Errorf("release %q: %w; set helm.releaseName", options.Name, err)
	}
	if needed := loaded.Metadata.KubeVersion; needed != "" && !chartutil.IsCompatibleRange(needed, capabilities.KubeVersion.String()) {
		return nil, fmt.Errorf("the kubeVersion in Chart.yaml is %s, and the destination runs %s", needed, capabilities.KubeVersion.Version)
	}
	return valuesutil.ToRenderValuesWithSchemaValidation(loaded, values, options, capabilities, true)
}

func (h helm) validateScope(loaded *chart.Chart, scope common.Values) error {
	merged, err := scope.Table("Values")
	if err != nil {
		return err
	}
	return h.validate(loaded, merged)
}

func (h helm) capabilities(loaded *chart.Chart) (*common.Capabilities, error) {
	kubeVersion, apiVersions := h.options.KubeVersion, h.options.APIVersions
	if kubeVersion == "" || len(apiVersions) == 0 {
		cluster := h.ask(render.Question{Op: render.Cluster})
		if cluster.Err != "" {
			return nil, errors.New(cluster.Err)
		}
		if kubeVersion = cmp.Or(kubeVersion, cluster.KubeVersion); len(apiVersions) == 0 {
			apiVersions = cluster.APIVersions
		}
	}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.APIVersions = slices.Clone(capabilities.APIVersions)
	for _, api := range apiVersions {
		if api, unknown := strings.CutSuffix(api, render.UnknownKinds); !unknown {
			capabilities.APIVersions = append(capabilities.APIVersions, api)
		} else if mentions(loaded, regexp.MustCompile(regexp.QuoteMeta(api)+"/[A-Z]")) {
			// Rendered as if the kind were absent, it would differ from what other replicas deploy.
			return nil, errors.New(h.ask(render.Question{Op: render.Undiscovered, Name: api}).Err)
		}
	}
	if kubeVersion == "" {
		return capabilities, nil
	}
	plain, err := version.ParseGeneric(kubeVersion) // without a vendor's suffix
	if err != nil {
		return nil, fmt.Errorf("kubeVersion: %w", err)
	}
	parsed, err := common.ParseKubeVersion(plain.String())
	if err != nil {
		return nil, fmt.Errorf("kubeVersion: %w", err)
	}
	capabilities.KubeVersion = *parsed
	return capabilities, nil
}

// mentions searches the templates of a chart and of its dependencies.
func mentions(c *chart.Chart, text *regexp.Regexp) bool {
	return slices.ContainsFunc(c.Templates, func(file *common.File) bool { return text.Match(file.Data) }) ||
		slices.ContainsFunc(c.Dependencies(), func(dependency *chart.Chart) bool { return mentions(dependency, text) })
}

func (h helm) collect(files map[string]string) ([][]byte, error) {
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		for _, name := range slices.Sorted(maps.Keys(files)) { // Helm's own message may quote values
			if _, err := manifest.Parse([]byte(files[name])); err != nil {
				return nil, fmt.Errorf("%s: its output: %w", name, err)
			}
		}
		return nil, err
	}
	if last := len(manifests) - 1; last >= 0 { // the command trims its output, which shows in a block scalar
		manifests[last].Content = strings.TrimRightFunc(manifests[last].Content, unicode.IsSpace)
	}
	for _, hook := range hooks {
		if !h.options.SkipTests || !slices.Contains(hook.Events, release.HookTest) {
			manifests = append(manifests, releaseutil.Manifest{Name: hook.Path, Content: hook.Manifest})
		}
	}
	var output render.Output
	for _, m := range manifests {
		if err := output.AddText(m.Name+": its output", []byte(m.Content+"\n")); err != nil {
			return nil, err
		}
	}
	return output.Objects, nil
}

// withCRDs puts the files of the crds folders, which are no templates, ahead of the objects.
func (h helm) withCRDs(loaded *chart.Chart, objects [][]byte) ([][]byte, error) {
	if h.options.SkipCrds {
		return objects, nil
	}
	var output render.Output
	for _, crd := range loaded.CRDObjects() {
		if err := output.AddText(crd.Filename, crd.File.Data); err != nil {
			return nil, err
		}
	}
	for _, object := range objects {
		if err := output.AddJSON("templates", object); err != nil {
			return nil, err
		}
	}
	return output.Objects, nil
}
