package repository

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	helmregistry "helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry"
	oci "oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
)

const maxTags = 100_000

var errLargeArtifact = fmt.Errorf("the artifact is larger than %d MiB", maxBlobBytes>>20)

// registryBackend reads charts, whose revision is their version, and other artifacts, whose revision is their digest.
type registryBackend struct {
	*remote
	session *Session
}

func (b registryBackend) resolve(ctx context.Context, at Location) (string, error) {
	repository, err := b.repository(at.Chart)
	if err != nil {
		return "", err
	}
	revision, fresh := at.Revision, b.session.lookup(b.remote)
	if IsRange(revision) || revision == "" && at.Chart != "" {
		tags, err := b.tags.at(at.Chart).get(ctx, fresh, func(ctx context.Context) ([]string, error) { return b.listTags(ctx, repository) })
		if err != nil {
			return "", err
		}
		var ok bool
		if revision, ok = newest(cmp.Or(revision, "*"), tags, at.TagPrefix); !ok {
			return "", fmt.Errorf("none of the %d tags of %s matches %q", len(tags), repository.Reference.Repository, at.Revision)
		}
	}
	if at.Chart != "" || strings.HasPrefix(revision, "sha256:") {
		return revision, nil
	}
	return b.digests.at(revision).get(ctx, fresh, func(ctx context.Context) (_ string, err error) {
		defer b.metrics.oci(b.url, "resolve-revision")(&err)
		found, err := repository.Resolve(ctx, tagOf(cmp.Or(revision, "latest")))
		return found.Digest.String(), err
	})
}

func (b registryBackend) tree(ctx context.Context, at Location) (*Node, error) {
	repository, err := b.repository(at.Chart)
	if err != nil {
		return nil, err
	}
	fresh := b.session.fetch(b.remote, b.session.Refetch && at.Chart != "")
	return b.trees.at(at.Chart+" "+at.Revision).get(ctx, fresh, func(ctx context.Context) (_ *Node, err error) {
		defer b.metrics.oci(b.url, "extract")(&err)
		if at.Chart == "" {
			return b.fetchArtifact(ctx, repository, at.Revision)
		}
		root, err := b.pullChart(ctx, ociScheme+repository.Reference.String(), at.Revision, b.remote)
		if err != nil {
			return nil, err
		}
		return chartIn(root, at.Revision)
	})
}

func (r *remote) fetchArtifact(ctx context.Context, repository *oci.Repository, revision string) (*Node, error) {
	layer, err := contentLayer(ctx, repository, tagOf(revision))
	if err != nil {
		return nil, err
	}
	stream, err := repository.Fetch(ctx, layer)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	archive, err := saveBlob(stream, maxBlobBytes)
	if err != nil {
		return nil, err
	}
	defer archive.Discard()
	verified := content.NewVerifyReader(archive.Reader(), layer)
	if _, err := io.Copy(io.Discard, verified); err != nil || verified.Verify() != nil {
		return nil, errors.New("the layer does not have the digest that the artifact's manifest gives")
	}
	root, err := r.unpack(ctx, archive.Reader(), archive.Size())
	if err == nil && layer.MediaType == helmregistry.ChartLayerMediaType {
		return chartIn(root, "")
	}
	return root, err
}

func (r *remote) repository(chart string) (*oci.Repository, error) {
	reference := registry.Reference{Registry: r.address.Host, Repository: strings.Trim(path.Join(r.address.Path, chart), "/")}
	if err := reference.ValidateRepository(); err != nil {
		return nil, Invalid("%v", err)
	}
	return &oci.Repository{Reference: reference, PlainHTTP: r.plainHTTP, Client: r.authorizer()}, nil
}

func (r *remote) authorizer() *auth.Client {
	credential := auth.Credential{Username: r.username, Password: r.password, AccessToken: r.bearerToken}
	return &auth.Client{Client: r.http, Cache: r.tokens, Credential: auth.StaticCredential(r.address.Host, credential)}
}

func (r *remote) listTags(ctx context.Context, repository *oci.Repository) (versions []string, err error) {
	defer r.metrics.oci(r.url, "get-tags")(&err)
	err = repository.Tags(ctx, "", func(page []string) error {
		for _, tag := range page {
			versions = append(versions, strings.ReplaceAll(tag, "_", "+"))
		}
		if len(versions) > maxTags {
			return fmt.Errorf("the repository has more than %d tags", maxTags)
		}
		return nil
	})
	return versions, err
}

// tagOf spells a version as Helm pushes it, since a tag cannot hold a plus.
func tagOf(version string) string { return strings.ReplaceAll(version, "+", "_") }

func contentLayer(ctx context.Context, repository *oci.Repository, reference string) (none ocispec.Descriptor, _ error) {
	_, data, err := oras.FetchBytes(ctx, repository, reference, oras.DefaultFetchBytesOptions)
	if err != nil {
		return none, err
	}
	var manifest ocispec.Manifest
	if json.Unmarshal(data, &manifest) != nil {
		return none, errors.New("the artifact's manifest is malformed")
	}
	layers := slices.DeleteFunc(manifest.Layers, func(layer ocispec.Descriptor) bool {
		return !strings.HasSuffix(strings.TrimRight(strings.TrimSuffix(layer.MediaType, "gzip"), "+."), "tar")
	})
	if len(layers) != 1 {
		return none, fmt.Errorf("the artifact must have one tar layer, and has %d", len(layers))
	}
	if layers[0].Size > maxBlobBytes {
		return none, errLargeArtifact
	}
	return layers[0], nil
}
