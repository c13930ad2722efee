package worker

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/internal/manifest"
)

// values merges, by rising precedence, the value files, the inline values and the parameters.
func (h helm) values() (map[string]any, error) {
	files, err := h.valueFiles()
	if err != nil {
		return nil, fmt.Errorf("helm.valueFiles: %w", err)
	}
	values := map[string]any{}
	for _, file := range files {
		data, err := h.read(file)
		if errors.Is(err, fs.ErrNotExist) && h.options.IgnoreMissingValueFiles {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("helm.valueFiles: %w", err)
		}
		layer, err := parseValues(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.name, err)
		}
		values = loader.MergeMaps(values, layer)
	}
	field, inline := "helm.values", []byte(h.options.Values)
	if h.options.ValuesObject != nil {
		field, inline = "helm.valuesObject", h.options.ValuesObject.Raw
	}
	layer, err := parseValues(inline)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", field, err)
	}
	values = loader.MergeMaps(values, layer)
	return values, h.setParameters(values)
}

func parseValues(data []byte) (map[string]any, error) {
	documents, err := manifest.Documents(data)
	values := map[string]any{}
	for _, document := range documents {
		var layer map[string]any
		if json.Unmarshal(document.JSON, &layer) != nil {
			return nil, fmt.Errorf("line %d: values must be a mapping", document.Line)
		}
		values = loader.MergeMaps(values, layer)
	}
	return values, err
}

func (h helm) setParameters(values map[string]any) error {
	for _, parameter := range h.options.Parameters {
		set := strvals.ParseInto
		if parameter.ForceString {
			set = strvals.ParseIntoString
		}
		if set(parameter.Name+"="+escapeCommas(h.ask.Expand(parameter.Value)), values) != nil {
			return fmt.Errorf("helm.parameters: %q cannot be set to its value", parameter.Name)
		}
	}
	for _, parameter := range h.options.FileParameters {
		err := strvals.ParseIntoFile(parameter.Name+"=file", values, func([]rune) (any, error) {
			file, err := h.locate(parameter.Path)
			if err != nil {
				return nil, err
			}
			data, err := h.read(file)
			return string(data), err
		})
		if err != nil {
			return fmt.Errorf("helm.fileParameters: %s: %w", parameter.Name, err)
		}
	}
	return nil
}

// escapeCommas keeps one parameter from being read as several. A value in braces is a list.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, ",", `\,`).Replace(value)
}

// valueFile is a URL, or a path from the root of a tree.
type valueFile struct {
	origin render.Origin
	name   string
	isURL  bool
}

// valueFiles expands globs. A file that is also named by itself keeps that place, and none is read twice.
func (h helm) valueFiles() ([]valueFile, error) {
	named := make([]valueFile, len(h.options.ValueFiles))
	for i, name := range h.options.ValueFiles {
		var err error
		if named[i], err = h.locate(name); err != nil {
			return nil, err
		}
	}
	var files []valueFile
	for _, file := range named {
		if file.isURL || !strings.ContainsAny(file.name, "*?[") {
			if !slices.Contains(files, file) {
				files = append(files, file)
			}
			continue
		}
		matches, err := doublestar.Glob(render.Files{Ask: h.ask, Origin: file.origin}, file.name, doublestar.WithFailOnIOErrors(), doublestar.WithFilesOnly())
		if err == nil && len(matches) == 0 && !h.options.IgnoreMissingValueFiles {
			err = errors.New("it matches no file")
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.name, err)
		}
		for _, name := range matches {
			if match := (valueFile{origin: file.origin, name: name}); !slices.Contains(named, match) && !slices.Contains(files, match) {
				files = append(files, match)
			}
		}
	}
	return files, nil
}

func (h helm) locate(name string) (valueFile, error) {
	// Build variables start with $ too, and a ref cannot hold a brace.
	if ref, rest, ok := strings.Cut(name, "/"); ok && strings.HasPrefix(ref, "$") && !strings.HasPrefix(ref, "$ARGOCD_") && !strings.Contains(ref, "{") {
		return valueFile{origin: render.Origin{Ref: ref[1:]}, name: path.Clean(strings.TrimLeft(h.ask.Expand(rest), "/"))}, nil
	}
	name = h.ask.Expand(name)
	if scheme, _, ok := strings.Cut(name, "://"); ok {
		allowed := strings.Split(strings.ReplaceAll(cmp.Or(h.job.ValueFileSchemes, "http,https"), " ", ""), ",")
		if scheme != "http" && scheme != "https" || !slices.Contains(allowed, scheme) {
			return valueFile{}, fmt.Errorf("%s:// URLs are not allowed", scheme)
		}
		return valueFile{name: name, isURL: true}, nil
	}
	if path.IsAbs(name) {
		return valueFile{name: path.Clean(strings.TrimLeft(name, "/"))}, nil
	}
	return valueFile{name: path.Join(h.job.Dir, name)}, nil
}

func (h helm) read(file valueFile) ([]byte, error) {
	if file.isURL {
		return download(h.ask, file.name)
	}
	return render.Files{Ask: h.ask, Origin: file.origin}.ReadFile(file.name)
}
