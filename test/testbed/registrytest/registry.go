// Package registrytest serves an image registry on loopback.
package registrytest

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// Password lets any user into a private registry.
const Password = "open-sesame"

// A Registry keeps images in memory.
type Registry struct {
	t    testing.TB
	Host string
	// Private makes it ask for the Password, and Broken makes it answer 503.
	Private, Broken atomic.Bool
}

// New starts a registry that ends with the test.
func New(t testing.TB) *Registry {
	r := &Registry{t: t}
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch _, given, _ := request.BasicAuth(); {
		case r.Broken.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.Private.Load() && given != Password:
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			store.ServeHTTP(w, request)
		}
	}))
	t.Cleanup(server.Close)
	r.Host = server.Listener.Addr().String()
	return r
}

// Push stores a new image under a tag, and returns its pull spec by digest.
func (r *Registry) Push(tag string) string {
	r.t.Helper()
	image, err := random.Image(16, 1)
	testbed.Must(r.t, err)
	ref, err := name.NewTag(r.Host + "/" + tag)
	testbed.Must(r.t, err)
	testbed.Must(r.t, remote.Write(ref, image, remote.WithAuth(&authn.Basic{Username: "ci", Password: Password})))
	digest, err := image.Digest()
	testbed.Must(r.t, err)
	return ref.Context().Digest(digest.String()).String()
}
