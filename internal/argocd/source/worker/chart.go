package worker

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/internal/manifest"
)

// loadChart honours .helmignore only in a chart's sources: a packaged chart has been through it.
func loadChart(at folder) (*chart.Chart, error) {
	reader := chartReader{files: at.files, root: at.path, ignored: ignore.Empty()}
	if !at.packaged {
		rules, err := at.files.ReadFile(path.Join(at.path, ignore.HelmIgnore))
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
	if path.Ext(name) == ".yaml" && (!strings.Contains(name, "/") || strings.HasPrefix(name, "templates/")) {
		data = manifest.Decode(data)
	}
	// As in Helm, any other file loses only a UTF-8 mark: it may be binary.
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
