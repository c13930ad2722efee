package repository

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"helm.sh/helm/v4/pkg/downloader"
	"helm.sh/helm/v4/pkg/registry"
)

// maxChartParts bounds the manifests and layers of one chart.
const maxChartParts = 16

func chartLayers() []string {
	return []string{registry.ChartLayerMediaType, registry.LegacyChartLayerMediaType}
}

// pullChart has Helm fetch an oci:// URL, over our connection, and unpacks the archive into a remote's cache.
func (r *remote) pullChart(ctx context.Context, address, version string, into *remote) (*Node, error) {
	authorizer := r.authorizer()
	authorizer.Client = &http.Client{Transport: boundTransport{ctx, r.http.Transport}, CheckRedirect: r.http.CheckRedirect}
	options := []registry.ClientOption{registry.ClientOptAuthorizer(*authorizer), registry.ClientOptCredentialsFile(os.DevNull)}
	if r.plainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	client, err := registry.NewClient(options...)
	if err != nil {
		return nil, err
	}
	reference, err := referenceOf(client, address, version)
	if err != nil {
		return nil, err
	}
	pull := chartPull{memory: r.reservation()}
	defer pull.memory.release()
	pulled, err := client.Generic().PullGeneric(reference, registry.GenericPullOptions{
		AllowedMediaTypes: append(chartLayers(), ocispec.MediaTypeImageIndex, ocispec.MediaTypeImageManifest),
		PreCopy:           func(_ context.Context, part ocispec.Descriptor) error { return pull.admit(ctx, part, into.limit) },
	})
	if err != nil {
		return nil, err
	}
	if pull.layer.Digest == "" {
		return nil, errors.New("the artifact is not a chart")
	}
	archive, err := client.Generic().GetDescriptorData(pulled.MemoryStore, pull.layer)
	if err != nil {
		return nil, err
	}
	return into.spool.Unpack(bytes.NewReader(archive), into.limit)
}

// referenceOf adds a version to a chart's URL, unless that has a tag or a digest, as those in an index do.
func referenceOf(client *registry.Client, address, version string) (string, error) {
	switch {
	case strings.ContainsAny(path.Base(address), ":@"):
		return address, nil
	case strings.HasPrefix(version, "sha256:"):
		return address + "@" + version, nil
	case !isExact(version): // Helm would take the tag for a range, and choose anew
		return address + ":" + version, nil
	}
	_, resolved, err := (&downloader.ChartDownloader{RegistryClient: client}).ResolveChartVersion(address, version)
	if err != nil {
		return "", err
	}
	return path.Join(resolved.Host, resolved.Path), nil
}

// chartPull holds Helm, which keeps what it pulls in memory, to our limits.
type chartPull struct {
	mu     sync.Mutex
	memory *reservation
	parts  int
	layer  ocispec.Descriptor
}

func (p *chartPull) admit(ctx context.Context, part ocispec.Descriptor, unpackLimit int64) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch p.parts++; {
	case p.parts > maxChartParts:
		return fmt.Errorf("the artifact has more than %d parts", maxChartParts)
	case !slices.Contains(chartLayers(), part.MediaType):
		return nil
	case p.layer.Digest != "":
		return errors.New("the artifact holds more than one chart")
	case part.Size > maxBlobBytes:
		return errLargeArtifact
	}
	p.layer = part
	return p.memory.grow(ctx, 2*part.Size+min(50*part.Size, memoryOf(unpackLimit)))
}

// boundTransport gives a deadline to Helm's requests, which have none.
type boundTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

func (b boundTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	return b.next.RoundTrip(request.WithContext(b.ctx))
}
