package worker

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/flotilla-dev/flotilla/internal/gitops/render"
	"github.com/flotilla-dev/flotilla/internal/manifest"
)

// load reads the chart and adds the dependencies that its charts folder lacks, as `helm dependency build` would.
func (h helm) load() (*chart.Chart, error) {
	loaded, err := loadChart(render.Files{Ask: h.ask}, h.job.Dir, h.job.Source.Chart == "")
	if err != nil {
		return nil, err
	}
	if loaded.Metadata.Type == "library" {
		return nil, fmt.Errorf("%s is a library chart, which renders nothing", loaded.Name())
	}
	present := map[string]bool{}
	for _, vendored := range loaded.Dependencies() {
		present[vendored.Name()] = true
	}
	for _, wanted := range loaded.Metadata.Dependencies {
		if present[wanted.Name] {
			continue
		}
		dependency, err := h.dependency(wanted, loaded.Lock)
		if err != nil {
			return nil, fmt.Errorf("dependency %s in Chart.yaml: %w", wanted.Name, err)
		}
		if id := wanted.Name + " " + dependency.Metadata.Version; !present[id] { // aliases share one copy
			present[id] = true
			loaded.AddDependency(dependency)
		}
	}
	return loaded, nil
}

func (h helm) dependency(wanted *chart.Dependency, lock *chart.Lock) (*chart.Chart, error) {
	if wanted.Repository == "" {
		return nil, errors.New("it is not in the charts folder, and names no repository")
	}
	if folder, ok := strings.CutPrefix(wanted.Repository, "file://"); ok {
		if path.IsAbs(folder) {
			return nil, fmt.Errorf("%s: it is outside the repository", folder)
		}
		local, err := loadChart(render.Files{Ask: h.ask}, path.Join(h.job.Dir, folder), true)
		if err == nil && !chartutil.IsCompatibleRange(cmp.Or(wanted.Version, "*"), local.Metadata.Version) {
			err = fmt.Errorf("%s has version %s, not %s", folder, local.Metadata.Version, wanted.Version)
		}
		return local, err
	}
	origin := render.Origin{URL: wanted.Repository, Chart: wanted.Name, Revision: wanted.Version}
	if lock != nil {
		i := slices.IndexFunc(lock.Dependencies, func(locked *chart.Dependency) bool {
			return locked != nil && locked.Name == wanted.Name && chartutil.IsCompatibleRange(cmp.Or(wanted.Version, "*"), locked.Version)
		})
		if i < 0 {
			return nil, errors.New("the lock file does not match it: run helm dependency update")
		}
		origin.Revision = lock.Dependencies[i].Version
	}
	return loadChart(render.Files{Ask: h.ask, Origin: origin}, ".", false)
}

// loadChart honours .helmignore only in a chart's sources: a packaged chart has been through it.
func loadChart(files render.Files, folder string, unpackaged bool) (*chart.Chart, error) {
	reader := chartReader{files: files, root: folder, ignored: ignore.Empty()}
	if unpackaged {
		rules, err := files.ReadFile(path.Join(folder, ignore.HelmIgnore))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if reader.ignored, err = ignore.Parse(bytes.NewReader(manifest.Text(rules))); err != nil {
			return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
		}
		reader.ignored.AddDefaults()
	}
	if err := reader.walk("."); err != nil {
		return nil, err
	}
	loaded, err := loader.LoadFiles(reader.read)
	if err != nil {
		return nil, reader.explain(err)
	}
	return loaded, nil
}

type chartReader struct {
	files   render.Files
	root    string
	ignored *ignore.Rules
	read    []*archive.BufferedFile
}

func (r *chartReader) walk(folder string) error {
	entries, err := r.files.ReadDir(path.Join(r.root, folder))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := r.visit(path.Join(folder, entry.Name()), entry); err != nil {
			return err
		}
	}
	return nil
}

func (r *chartReader) visit(name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil || r.ignored.Ignore(name, info) {
		return err
	}
	if !entry.IsDir() && !entry.Type().IsRegular() {
		if info, err = r.files.Stat(path.Join(r.root, name)); err != nil || r.ignored.Ignore(name, info) {
			return err
		}
	}
	if info.IsDir() {
		return r.walk(name)
	}
	data, err := r.files.ReadFile(path.Join(r.root, name))
	if path.Ext(name) == ".yaml" && !bytes.HasPrefix(data, []byte("\ufeff")) && (!strings.Contains(name, "/") || strings.HasPrefix(name, "templates/")) {
		data = withoutByteOrderMark(data) // UTF-16
	}
	r.read = append(r.read, &archive.BufferedFile{Name: name, Data: bytes.TrimPrefix(data, []byte("\ufeff"))})
	return err
}

// explain prefers our own account of a malformed values file, which names the line and quotes no value.
func (r *chartReader) explain(err error) error {
	for _, file := range r.read {
		if path.Base(file.Name) == "values.yaml" && strings.Contains(err.Error(), "values.yaml") {
			if _, err := parseValues(file.Data); err != nil {
				return fmt.Errorf("%s: %w", path.Join(r.root, file.Name), err)
			}
		}
	}
	return fmt.Errorf("the chart in %s: %w", r.root, err)
}
