package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"runtime"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	oci "oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/flotilla-dev/flotilla/controllers/imagestream/internal/decide"
)

const maxRedirects = 10

const (
	dockerImage   = "application/vnd.docker.distribution.manifest.v2+json"
	dockerIndex   = "application/vnd.docker.distribution.manifest.list.v2+json"
	dockerSchema1 = "application/vnd.docker.distribution.manifest.v1+json"
	// The digest of a signed manifest leaves its signatures out.
	dockerSigned = "application/vnd.docker.distribution.manifest.v1+prettyjws"
)

// newRepository returns a client without a login. It never retries: the stream's own back-off does that.
func newRepository(ctx context.Context, ref name.Reference, insecure bool, transport http.RoundTripper) *remote.Repository {
	host := ref.Context().RegistryStr()
	return &remote.Repository{
		Reference: oci.Reference{Registry: host, Repository: ref.Context().RepositoryStr(), Reference: ref.Identifier()},
		PlainHTTP: insecure && !servesTLS(ctx, host, transport),
		// The allowance refuses a large reply first, and says why.
		MaxMetadataBytes: 2 * maxReplies, TagListPageSize: 1000,
	}
}

func servesTLS(ctx context.Context, host string, transport http.RoundTripper) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+host+"/v2/", nil)
	if err != nil {
		return false
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode != http.StatusNotFound
}

func signIn(host string, login auth.Credential, transport http.RoundTripper) *auth.Client {
	limitRedirects := func(_ *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return errors.New("too many redirects")
		}
		return nil
	}
	return &auth.Client{
		Client: &http.Client{Transport: publicElsewhere{host, transport}, CheckRedirect: limitRedirects},
		Cache:  auth.NewCache(), Credential: auth.StaticCredential(host, login),
	}
}

// publicElsewhere keeps a registry's redirects and links from leading to a private address other than its own.
type publicElsewhere struct {
	registry string
	next     http.RoundTripper
}

func (t publicElsewhere) RoundTrip(request *http.Request) (*http.Response, error) {
	host := request.URL.Hostname()
	ip, _ := netip.ParseAddr(host)
	if ip = ip.Unmap(); (ip.IsPrivate() || ip.IsLoopback() || ip.IsUnspecified()) && host != (&url.URL{Host: t.registry}).Hostname() {
		return nil, errors.New("the registry points to a private address")
	}
	return t.next.RoundTrip(request)
}

func ask(ctx context.Context, repository *remote.Repository, want decide.Remote) (decide.Result, error) {
	if want.List {
		var tags []string
		err := repository.Tags(ctx, "", func(page []string) error {
			tags = append(tags, page...)
			return nil
		})
		return decide.Result{Tags: choose(tags)}, err
	}
	pinned, err := pin(ctx, repository, want)
	host := repository.Reference.Registry
	if host == name.DefaultRegistry {
		host = "docker.io"
	}
	return decide.Result{PullSpec: host + "/" + repository.Reference.Repository + "@" + pinned.String(), Digest: pinned.String()}, err
}

func pin(ctx context.Context, repository *remote.Repository, want decide.Remote) (digest.Digest, error) {
	repository.ManifestMediaTypes = []string{dockerSchema1, dockerSigned, dockerImage, ocispec.MediaTypeImageManifest, dockerIndex, ocispec.MediaTypeImageIndex}
	// HEAD is enough for most images, and does not count against Docker Hub's limit. Its errors say too little.
	head, err := repository.Resolve(ctx, repository.Reference.Reference)
	if err == nil && (want.KeepIndex || head.MediaType == dockerImage || head.MediaType == ocispec.MediaTypeImageManifest) {
		return head.Digest, nil
	}
	manifest, err := getManifest(ctx, repository)
	if err != nil || want.KeepIndex || manifest.MediaType != dockerIndex && manifest.MediaType != ocispec.MediaTypeImageIndex {
		return manifest.Digest, err
	}
	// Only what is needed: the library's type takes 50 times the text of an empty entry.
	type entry struct {
		Digest   digest.Digest
		Platform *struct{ OS, Architecture string }
	}
	var index struct{ Manifests []*entry }
	if json.Unmarshal(manifest.Data, &index) != nil || len(index.Manifests) == 0 || slices.Contains(index.Manifests, nil) {
		return "", errors.New("the index lists no image")
	}
	os, arch := cmp.Or(want.OS, "linux"), cmp.Or(want.Arch, runtime.GOARCH)
	i := slices.IndexFunc(index.Manifests, func(e *entry) bool {
		return e.Platform != nil && e.Platform.OS == os && e.Platform.Architecture == arch
	})
	chosen := index.Manifests[max(i, 0)].Digest
	return chosen, chosen.Validate()
}

// getManifest works out the digest itself. The library's FetchReference would rely on a HEAD, which may just have failed.
func getManifest(ctx context.Context, repository *remote.Repository) (manifest ocispec.Descriptor, _ error) {
	ref := repository.Reference
	address := url.URL{Scheme: "https", Host: ref.Registry, Path: "/v2/" + ref.Repository + "/manifests/" + ref.Reference}
	if repository.PlainHTTP {
		address.Scheme = "http"
	}
	request, err := http.NewRequestWithContext(auth.AppendRepositoryScope(ctx, ref, auth.ActionPull), http.MethodGet, address.String(), nil)
	if err != nil {
		return manifest, err
	}
	request.Header.Set("Accept", strings.Join(repository.ManifestMediaTypes, ","))
	response, err := repository.Client.Do(request)
	if err != nil {
		return manifest, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return manifest, &errcode.ErrorResponse{Method: request.Method, URL: request.URL, StatusCode: response.StatusCode}
	}
	if manifest.Data, err = io.ReadAll(response.Body); err != nil {
		return manifest, err
	}
	manifest.MediaType, manifest.Digest = response.Header.Get("Content-Type"), digest.FromBytes(manifest.Data)
	if stated, err := digest.Parse(response.Header.Get("Docker-Content-Digest")); err == nil && manifest.MediaType == dockerSigned {
		manifest.Digest = stated
	}
	if wanted, err := ref.Digest(); err == nil && wanted != manifest.Digest {
		return manifest, errors.New("the manifest has another digest")
	}
	return manifest, nil
}
