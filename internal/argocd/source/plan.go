package source

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/internal/manifest"
)

const (
	maxOverrideBytes = 512 << 10
	// parseFactor is how many times its size YAML may take in memory while it is parsed.
	parseFactor = 100
)

// toolSettings are the keys of argocd-cm that bear on rendering.
type toolSettings struct {
	KustomizeOptions, ValueFileSchemes string
	NoHelm, NoKustomize, NoJsonnet     bool
}

func (a *application) toolSettings() toolSettings {
	config := a.Settings.Config
	schemes, set := config["helm.valuesFileSchemes"]
	if set {
		schemes = cmp.Or(schemes, "none")
	}
	return toolSettings{
		KustomizeOptions: config["kustomize.buildOptions"], ValueFileSchemes: schemes,
		NoHelm: config["helm.enable"] == "false", NoKustomize: config["kustomize.enable"] == "false", NoJsonnet: config["jsonnet.enable"] == "false",
	}
}

// plan applies the repository's overrides to a source, and chooses its tool.
func (a *application) plan(ctx context.Context, source v1alpha1.ApplicationSource, ask render.Ask) (job render.Job, err error) {
	files, folder := render.Files{Ask: ask}, path.Clean(source.Path)
	if source.Chart != "" {
		folder = "."
	}
	found, err := files.Find(folder)
	if err != nil {
		return job, fmt.Errorf("path %w", err)
	}
	if !found.Dir {
		return job, fmt.Errorf("path %s is a file, not a folder", folder)
	}
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + a.App + ".yaml"} {
		if source, err = a.override(ctx, source, render.Files{Ask: ask.Within(maxOverrideBytes)}, path.Join(found.Path, name)); err != nil {
			return job, err
		}
	}
	settings := a.toolSettings()
	job = render.Job{
		Source: source, Dir: found.Path, Name: cmp.Or(a.Name, a.App), Namespace: a.Namespace,
		KustomizeOptions: settings.KustomizeOptions, ValueFileSchemes: settings.ValueFileSchemes, NoJsonnet: settings.NoJsonnet,
	}
	if job.Type, err = explicitType(source); err != nil {
		return job, fmt.Errorf("with the .argocd-source files in %s: %w", folder, err)
	}
	if job.Type == "" {
		job.Type = detect(files, found.Path)
	}
	if job.Type == v1alpha1.SourceTypeHelm && settings.NoHelm || job.Type == v1alpha1.SourceTypeKustomize && settings.NoKustomize {
		return job, fmt.Errorf("%s.enable is false in argocd-cm", strings.ToLower(string(job.Type)))
	}
	return job, nil
}

func detect(files render.Files, folder string) v1alpha1.SourceType {
	// A file that is there but unreadable counts, so that the tool says why.
	has := func(name string) bool {
		found, _ := files.Find(path.Join(folder, name))
		return !found.Missing && !found.Dir
	}
	switch {
	case has("kustomization.yaml") || has("kustomization.yml") || has("Kustomization"):
		return v1alpha1.SourceTypeKustomize
	case has("Chart.yaml"):
		return v1alpha1.SourceTypeHelm
	}
	return v1alpha1.SourceTypeDirectory
}

// override merges a file onto a source. The file can say how to render, but not what.
func (a *application) override(ctx context.Context, source v1alpha1.ApplicationSource, files render.Files, name string) (v1alpha1.ApplicationSource, error) {
	data, err := files.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return source, nil
	}
	if errors.Is(err, render.ErrTooLarge) {
		return source, fmt.Errorf("%s: it is larger than %d KiB", name, maxOverrideBytes>>10)
	}
	if err != nil {
		return source, err
	}
	release, err := a.budget.Reserve(ctx, a.Namespace, parseFactor*int64(len(data)))
	if err != nil {
		return source, err
	}
	defer release()
	merged, err := mergePatch(source, data)
	if err != nil {
		return source, fmt.Errorf("%s: %w", name, err)
	}
	source.Helm, source.Kustomize, source.Directory, source.Plugin = merged.Helm, merged.Kustomize, merged.Directory, merged.Plugin
	return source, nil
}

func mergePatch(source v1alpha1.ApplicationSource, data []byte) (merged v1alpha1.ApplicationSource, _ error) {
	patches, err := manifest.Documents(data)
	if err != nil {
		return merged, err
	}
	encoded, err := json.Marshal(source)
	for i := 0; i < len(patches) && err == nil; i++ {
		encoded, err = jsonpatch.MergePatch(encoded, patches[i].JSON)
	}
	if err != nil {
		return merged, err
	}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&merged)
	return merged, err
}

// run renders a small folder of plain manifests here, since no code runs in that, and anything else in a worker.
func (a *application) run(ctx context.Context, job render.Job, ask render.Ask) ([][]byte, error) {
	if job.Type == v1alpha1.SourceTypeDirectory {
		for _, bytes := range []int64{16 << 10, 512 << 10} {
			if objects, err := a.runInline(ctx, job, ask, bytes); errors.Is(err, render.ErrNeedsWorker) {
				break
			} else if !errors.Is(err, render.ErrTooLarge) {
				return objects, err
			}
		}
	}
	objects, err := a.pool.Run(ctx, job, ask)
	if err != nil && job.Type != v1alpha1.SourceTypeDirectory {
		err = fmt.Errorf("%s in %s: %w", job.Type, cmp.Or(job.Source.Chart, job.Dir), err)
	} else if err != nil && !strings.HasPrefix(err.Error(), job.Dir) {
		err = fmt.Errorf("in %s: %w", job.Dir, err)
	}
	return objects, err
}

// runInline renders a directory whose files add up to no more than bytes.
func (a *application) runInline(ctx context.Context, job render.Job, ask render.Ask, bytes int64) ([][]byte, error) {
	release, err := a.budget.Reserve(ctx, a.Namespace, parseFactor*bytes)
	if err != nil {
		return nil, err
	}
	defer release()
	return render.Directory(job, ask.Within(bytes), nil)
}
