package render

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/manifest"
)

const (
	maxDirectoryBytes = 10 << 20
	skipMarker        = "+argocd:skip-file-rendering"
)

// ErrNeedsWorker says that a directory holds Jsonnet.
var ErrNeedsWorker = errors.New("the directory must be rendered by a worker")

var (
	extensions   = []string{".yaml", ".yml", ".json", ".jsonnet"}
	topLevelKeys = regexp.MustCompile(`(?m)^(apiVersion|kind|metadata)\s*:`)
)

// Directory renders a folder of manifests. Outside a worker, jsonnet is nil.
func Directory(job Job, ask Ask, jsonnet func(file string) ([]byte, error)) ([][]byte, error) {
	d := directory{job: job, files: Files{Ask: ask}, jsonnet: jsonnet}
	d.options = *cmp.Or(job.Source.Directory, &v1alpha1.ApplicationSourceDirectory{})
	var err error
	if d.include, err = argocd.CompileGlob(cmp.Or(d.options.Include, "*")); err != nil {
		return nil, fmt.Errorf("directory.include: %w", err)
	}
	if d.exclude, err = argocd.CompileGlob(d.options.Exclude); err != nil {
		return nil, fmt.Errorf("directory.exclude: %w", err)
	}
	err = d.walk(".")
	return d.output.Objects, err
}

type directory struct {
	job              Job
	options          v1alpha1.ApplicationSourceDirectory
	files            Files
	jsonnet          func(file string) ([]byte, error)
	include, exclude *regexp.Regexp
	read             int
	output           Output
}

func (d *directory) walk(folder string) error {
	entries, err := d.files.ReadDir(path.Join(d.job.Dir, folder))
	for _, entry := range entries {
		name := path.Join(folder, entry.Name())
		switch isFile := entry.Type()&^fs.ModeSymlink == 0; {
		case !isFile && d.options.Recurse:
			err = d.walk(name)
		case isFile && d.selects(name):
			err = d.file(path.Join(d.job.Dir, name), entry.Type() == fs.ModeSymlink)
		}
		if err != nil {
			break
		}
	}
	return err
}

func (d *directory) selects(name string) bool {
	return (d.options.DisableExtensionFilter || slices.Contains(extensions, path.Ext(name))) &&
		d.include.MatchString(name) && !d.exclude.MatchString(name) && !strings.HasPrefix(path.Base(name), ".argocd-source")
}

func (d *directory) file(name string, isLink bool) error {
	if isLink {
		if target, _ := d.files.Find(name); target.Missing || target.Dir {
			return nil
		}
	}
	data, err := d.files.ReadFile(name)
	if err != nil {
		return err
	}
	text, isJsonnet := manifest.Text(data), path.Ext(name) == ".jsonnet"
	if bytes.Contains(text, []byte(skipMarker)) {
		return nil
	}
	switch d.read += len(text); {
	case isJsonnet && d.job.NoJsonnet:
		return fmt.Errorf("%s: jsonnet.enable is false in argocd-cm", name)
	case d.read > maxDirectoryBytes:
		return fmt.Errorf("%s: the directory's manifests are larger than %d MiB", name, maxDirectoryBytes>>20)
	case d.jsonnet == nil && isJsonnet:
		return ErrNeedsWorker
	case isJsonnet:
		if text, err = d.jsonnet(name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return d.output.AddText(name+": its output", text)
	}
	objects, err := manifest.Parse(text)
	if err == nil {
		return d.output.add(name, objects)
	}
	if resemblesManifest(text) || path.Ext(name) == ".json" && !errors.Is(err, manifest.ErrNotObject) {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// resemblesManifest tells a broken manifest, whose objects must not be pruned, from an unrelated file such as a
// values file, which is passed over.
func resemblesManifest(text []byte) bool {
	mentions := func(key string) bool {
		return bytes.Contains(text, []byte(key+":")) || bytes.Contains(text, []byte(`"`+key+`"`))
	}
	keys := len(topLevelKeys.FindAllIndex(text, 2))
	if keys == 1 { // as in a Chart.yaml, but also in a manifest that was cut short
		if _, err := manifest.Documents(text); err != nil {
			return true
		}
	}
	return keys == 2 || mentions("apiVersion") && mentions("kind") && mentions("metadata")
}
