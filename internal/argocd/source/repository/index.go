package repository

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	repo "helm.sh/helm/v4/pkg/repo/v1"

	"github.com/flotilla-dev/flotilla/internal/manifest"
)

// How many times its size a text takes in memory while it is parsed.
const (
	yamlFactor = 40
	jsonFactor = 3
)

// index parses a chart's entries when they are first asked for. Public indexes run to tens of megabytes, and Helm's
// loader takes many times that in memory.
type index struct {
	text   Blob
	mu     sync.Mutex
	charts map[string][]release
}

// release is as much of an entry as is worth keeping.
type release struct {
	Version string   `json:"version" yaml:"version"`
	URLs    []string `json:"urls"    yaml:"urls"`
	Digest  string   `json:"digest"  yaml:"digest"`
}

type indexEntries struct {
	Entries map[string][]release `json:"entries" yaml:"entries"`
}

// choose picks a release as Helm does, but never another one for a version that is written out in full.
func choose(releases []release, name, version string) (*repo.ChartVersion, error) {
	file := repo.NewIndexFile()
	for _, r := range releases {
		if len(r.URLs) > 0 && (!isExact(version) || sameVersion(version, r.Version)) {
			entry := &repo.ChartVersion{Metadata: &chart.Metadata{Name: name, Version: r.Version}, URLs: r.URLs, Digest: r.Digest}
			file.Entries[name] = append(file.Entries[name], entry)
		}
	}
	file.SortEntries()
	wanted := version
	if _, err := semver.NewVersion(version); err == nil && !slices.ContainsFunc(releases, func(r release) bool { return r.Version == version }) {
		wanted = "=" + version // the same range, but Helm does not log a fallback
	}
	found, err := file.Get(name, wanted)
	if err != nil {
		return nil, fmt.Errorf("none of the %d versions of chart %s matches %q", len(releases), name, version)
	}
	return found, nil
}

// isExact reports whether a chart's version is written out in full. To Helm, 1.2 is any 1.2.x.
func isExact(version string) bool {
	core, _, _ := strings.Cut(strings.ReplaceAll(version, "+", "-"), "-")
	_, err := semver.NewVersion(version)
	return err == nil && strings.Count(core, ".") == 2
}

// sameVersion overlooks a leading v, but not the build after a plus sign, as a range would.
func sameVersion(a, b string) bool {
	first, firstErr := semver.NewVersion(a)
	second, secondErr := semver.NewVersion(b)
	return firstErr == nil && secondErr == nil && first.String() == second.String()
}

func (i *index) releases(ctx context.Context, name string, memory *reservation) (_ []release, err error) {
	defer memory.release()
	i.mu.Lock()
	defer i.mu.Unlock()
	releases, known := i.charts[name]
	if !known {
		if releases, err = i.parse(ctx, name, memory); err == nil {
			i.charts[name] = releases
		}
	}
	return releases, err
}

func (i *index) parse(ctx context.Context, name string, memory *reservation) ([]release, error) {
	if err := memory.grow(ctx, jsonFactor*i.text.Size()); err != nil {
		return nil, err
	}
	text, err := i.text.Bytes()
	if err != nil {
		return nil, err
	}
	text = manifest.Text(text)
	var parsed indexEntries
	if json.Unmarshal(text, &parsed) == nil {
		return parsed.Entries[name], nil
	}
	candidates := [][]byte{section(text, name)}
	if len(text) <= maxFileBytes {
		candidates = append(candidates, text)
	}
	for n, candidate := range candidates {
		if err := memory.grow(ctx, yamlFactor*int64(len(candidate))); err != nil {
			return nil, err
		}
		if err = yaml.Unmarshal(candidate, &parsed); err == nil && (n > 0 || len(parsed.Entries[name]) > 0) {
			return slices.Clip(parsed.Entries[name]), nil
		}
	}
	if len(candidates) == 1 {
		return nil, fmt.Errorf("chart %s is not listed, or the index is over %d MiB and not laid out as Helm writes it", name, maxFileBytes>>20)
	}
	return nil, errors.New("it is not a chart repository's index")
}

// section cuts one chart's entries out of an index that is laid out as Helm writes it.
func section(text []byte, chart string) []byte {
	heading := "\n  " + chart + ":\n"
	_, rest, _ := bytes.Cut(text, []byte(heading))
	cut := []byte("entries:" + heading)
	for line := range bytes.Lines(rest) {
		if len(line) > 1 && !bytes.HasPrefix(line, []byte("   ")) && !bytes.HasPrefix(line, []byte("  -")) {
			break
		}
		if cut = append(cut, line...); len(cut) > maxFileBytes {
			return nil
		}
	}
	return cut
}
