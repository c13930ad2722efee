package repository

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/Masterminds/semver/v3"
	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/registry"
	repo "helm.sh/helm/v4/pkg/repo/v1"

	"github.com/flotilla-dev/flotilla/internal/manifest"
)

const maxChartFileBytes = 1 << 20

// chartBackend reads a chart repository: an index.yaml and the archives that it lists.
type chartBackend struct {
	*remote
	session *Session
}

func (c chartBackend) resolve(ctx context.Context, at Location) (string, error) {
	if isExact(at.Revision) {
		return at.Revision, nil
	}
	found, err := c.find(ctx, c.session.lookup(c.remote), at)
	if err != nil {
		return "", err
	}
	return found.Version, nil
}

func (c chartBackend) tree(ctx context.Context, at Location) (*Node, error) {
	session := *c.session // the fetch may outlast the caller
	lookup := session.lookup(c.remote)
	lookup.asOf = nil
	name := fmt.Sprint(at.Chart, " ", at.Revision, " ", session.PassCredentials)
	return c.trees.at(name).get(ctx, session.fetch(c.remote, session.Refetch), func(ctx context.Context) (*Node, error) {
		found, err := c.find(ctx, lookup, at)
		if err != nil {
			return nil, err
		}
		address, err := repo.ResolveReferenceURL(c.url, found.URLs[0])
		if err != nil {
			return nil, fmt.Errorf("index.yaml gives chart %s a malformed URL", at.Chart)
		}
		fetch := c.fetchArchive
		if registry.IsOCI(address) {
			fetch = c.fetchFromRegistry
		}
		root, err := fetch(ctx, &session, address, found)
		if err != nil {
			return nil, fmt.Errorf("downloading %s: %w", address, err)
		}
		return chartIn(root, found.Version)
	})
}

func (r *remote) fetchArchive(ctx context.Context, s *Session, address string, listed *repo.ChartVersion) (*Node, error) {
	archive, err := r.save(ctx, address, maxBlobBytes, s.PassCredentials, nil)
	if err != nil {
		return nil, err
	}
	defer archive.Discard()
	if digest := strings.TrimPrefix(listed.Digest, "sha256:"); len(digest) == 64 && digest != fmt.Sprintf("%x", archive.Digest) {
		return nil, errors.New("it does not have the digest that index.yaml gives")
	}
	return r.unpack(ctx, archive.Reader(), archive.Size())
}

func (r *remote) fetchFromRegistry(ctx context.Context, s *Session, address string, listed *repo.ChartVersion) (*Node, error) {
	e := s.Access.listedRegistry(r.endpoint, address, s.Project, s.PassCredentials)
	there, err := newRemote(e, r.store)
	if err != nil {
		return nil, err
	}
	return there.pullChart(ctx, address, listed.Version, r)
}

// unpack stores an archive's files. Compressed, an empty file takes a fiftieth of what it takes in the tree.
func (r *remote) unpack(ctx context.Context, archive io.Reader, size int64) (*Node, error) {
	memory := r.reservation()
	defer memory.release()
	if err := memory.grow(ctx, min(50*size, memoryOf(r.limit))); err != nil {
		return nil, err
	}
	return r.spool.Unpack(archive, r.limit)
}

// chartIn returns the one folder of a chart's archive, which must hold the version under which it was published.
func chartIn(root *Node, published string) (*Node, error) {
	for _, name := range root.Names() {
		if folder := root.Children[name]; folder.Type == fs.ModeDir && folder.Children["Chart.yaml"] != nil {
			return folder, checkVersion(folder.Children["Chart.yaml"].Content, published)
		}
	}
	return nil, errors.New("the archive holds no chart")
}

func checkVersion(chartFile Blob, published string) error {
	if _, err := semver.NewVersion(published); err != nil {
		return nil // a digest, or a tag such as latest, claims no version
	}
	if chartFile.Size() > maxChartFileBytes {
		return fmt.Errorf("the chart's Chart.yaml is larger than %d MiB", maxChartFileBytes>>20)
	}
	text, err := chartFile.Bytes()
	if err != nil {
		return err
	}
	var metadata struct{ Version string }
	_ = yaml.Unmarshal(manifest.Text(text), &metadata) // without a version, it is not the one
	if _, ok := newest(published, []string{metadata.Version}, ""); !ok || isExact(published) && !sameVersion(published, metadata.Version) {
		return fmt.Errorf("the chart is published as version %s, and its Chart.yaml says %.100q", published, metadata.Version)
	}
	return nil
}

func (c chartBackend) find(ctx context.Context, fresh freshness, at Location) (*repo.ChartVersion, error) {
	index, err := c.index.get(ctx, fresh, c.fetchIndex)
	if err != nil {
		return nil, err
	}
	releases, err := index.releases(ctx, at.Chart, c.reservation())
	if err != nil {
		return nil, fmt.Errorf("index.yaml: %w", err)
	}
	return choose(releases, at.Chart, at.Revision)
}

func (r *remote) fetchIndex(ctx context.Context) (*index, error) {
	text, err := r.saveAgain(ctx, r.address.JoinPath("index.yaml").String(), maxListingBytes)
	if err != nil {
		return nil, fmt.Errorf("index.yaml: %w", err)
	}
	if r.lastIndex == nil || r.lastIndex.text != text {
		r.lastIndex = &index{text: text, charts: map[string][]release{}}
	}
	return r.lastIndex, nil
}
