package repository

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"

	"github.com/flotilla-dev/flotilla/internal/gitops/tree"
	"github.com/flotilla-dev/flotilla/internal/manifest"
)

// chartBackend reads a chart repository: an index.yaml and the archives that it lists.
type chartBackend struct {
	*remote
	session *Session
}

func (c chartBackend) resolve(ctx context.Context, at Location) (string, error) {
	if at.Revision != "" && !IsRange(at.Revision) {
		return at.Revision, nil
	}
	found, err := c.find(ctx, c.session.lookup(c.remote), at)
	return found.Version, err
}

func (c chartBackend) tree(ctx context.Context, at Location) (*tree.Node, error) {
	lookup, trusted := c.session.lookup(c.remote), c.session.PassCredentials
	lookup.asOf = nil
	name := fmt.Sprint(at.Chart, " ", at.Revision, " ", trusted)
	return c.trees.at(name).get(ctx, c.session.fetch(c.remote, c.session.Refetch), func(ctx context.Context) (*tree.Node, error) {
		found, err := c.find(ctx, lookup, at)
		if err != nil {
			return nil, err
		}
		address, err := c.address.JoinPath("/").Parse(found.URLs[0])
		if err != nil {
			return nil, fmt.Errorf("index.yaml gives chart %s a malformed URL", at.Chart)
		}
		if address.Scheme == "oci" {
			return nil, fmt.Errorf("index.yaml points at %s: name that registry instead", address)
		}
		archive, err := c.getFrom(ctx, address.String(), tree.MaxFileBytes, trusted)
		if err != nil {
			return nil, fmt.Errorf("downloading %s: %w", address, err)
		}
		if digest := strings.TrimPrefix(found.Digest, "sha256:"); len(digest) == 64 && digest != fmt.Sprintf("%x", sha256.Sum256(archive)) {
			return nil, fmt.Errorf("%s does not have the digest that index.yaml gives", address)
		}
		return c.unpackChart(archive)
	})
}

// unpackChart returns the one folder of a chart's archive.
func (r *remote) unpackChart(archive []byte) (*tree.Node, error) {
	root, err := r.spool.Unpack(archive, r.limit)
	if err != nil {
		return nil, err
	}
	for _, name := range root.Names() {
		if folder := root.Children[name]; folder.Type == fs.ModeDir && folder.Children["Chart.yaml"] != nil {
			return folder, nil
		}
	}
	return nil, errors.New("the archive holds no chart")
}

func (c chartBackend) find(ctx context.Context, fresh freshness, at Location) (release, error) {
	index, err := c.index.get(ctx, fresh, c.fetchIndex)
	if err != nil {
		return release{}, err
	}
	releases, err := index.releases(at.Chart)
	if err != nil {
		return release{}, fmt.Errorf("index.yaml: %w", err)
	}
	versions := make([]string, len(releases))
	for i, r := range releases {
		versions[i] = r.Version
	}
	version := at.Revision
	if !slices.Contains(versions, version) {
		version, _ = newest(cmp.Or(version, "*"), versions, "") // also finds v1.2.3 for 1.2.3
	}
	if i := slices.Index(versions, version); i >= 0 && len(releases[i].URLs) > 0 {
		return releases[i], nil
	}
	return release{}, fmt.Errorf("none of the %d versions of chart %s matches %q", len(versions), at.Chart, at.Revision)
}

func (r *remote) fetchIndex(ctx context.Context) (*index, error) {
	data, err := r.get(ctx, r.address.JoinPath("index.yaml").String(), maxListingBytes)
	if err != nil {
		return nil, fmt.Errorf("index.yaml: %w", err)
	}
	data = manifest.Text(data)
	if last := r.lastIndex; last != nil && last.text.Digest == sha256.Sum256(data) {
		return last, nil
	}
	text, err := r.spool.Add(data)
	if err == nil {
		r.lastIndex = &index{text: text, charts: map[string][]release{}}
	}
	return r.lastIndex, err
}

type release struct {
	Version string   `yaml:"version"`
	URLs    []string `yaml:"urls"`
	Digest  string   `yaml:"digest"`
}

// index parses a chart's entries when they are first asked for. Public indexes run to tens of megabytes, and parsing
// one whole takes many times that in memory.
type index struct {
	text   tree.Blob
	mu     sync.Mutex
	charts map[string][]release
}

func (i *index) releases(chart string) ([]release, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if releases, ok := i.charts[chart]; ok {
		return releases, nil
	}
	text, err := i.text.Bytes()
	if err != nil {
		return nil, err
	}
	var parsed struct {
		Entries map[string][]release `yaml:"entries"`
	}
	if yaml.Unmarshal(section(text, chart), &parsed) != nil || len(parsed.Entries[chart]) == 0 {
		if len(text) > maxFileBytes {
			return nil, fmt.Errorf("chart %s is not listed, or the index is over %d MiB and not laid out as Helm writes it", chart, maxFileBytes>>20)
		}
		if yaml.Unmarshal(text, &parsed) != nil {
			return nil, errors.New("it is not a chart repository's index")
		}
	}
	i.charts[chart] = parsed.Entries[chart]
	return i.charts[chart], nil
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
