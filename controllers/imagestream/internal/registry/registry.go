// Package registry asks container registries for digests and tags.
package registry

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	openshift "github.com/openshift/api/image/v1"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/flotilla-dev/flotilla/controllers/imagestream/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/limit"
	"github.com/flotilla-dev/flotilla/internal/limit/egress"
)

// timeout bounds one import, with all the logins that it tries.
const timeout = 30 * time.Second

var errPlainHTTP = errors.New("plain HTTP needs importPolicy.insecure")

// fetcher keeps connections between imports.
type fetcher struct {
	secure, insecure http.RoundTripper
	memory           *limit.Memory
}

// newFetcher returns a fetcher that trusts the system's certificate authorities.
func newFetcher(memory *limit.Memory) *fetcher {
	transport := func(insecure bool) http.RoundTripper {
		config := &tls.Config{InsecureSkipVerify: insecure} //nolint:gosec // only for tags that ask for it
		return egress.NewTransport(egress.Options{TLS: config, HTTP2: true, IdlePerHost: perRegistry})
	}
	return &fetcher{secure: httpsOnly{transport(false)}, insecure: transport(true), memory: memory}
}

// httpsOnly keeps a redirect or a link from leading to plain HTTP.
type httpsOnly struct{ next http.RoundTripper }

func (t httpsOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" {
		return nil, errPlainHTTP
	}
	return t.next.RoundTrip(request)
}

// hostOf returns the registry that a fetch goes to, or "" if its name is malformed.
func hostOf(want decide.Remote) string {
	ref, err := parse(want)
	if err != nil {
		return ""
	}
	return ref.Context().RegistryStr()
}

func parse(want decide.Remote) (name.Reference, error) {
	if !want.List {
		return name.ParseReference(want.Name)
	}
	repository, err := name.NewRepository(want.Name)
	return repository.Tag(openshift.DefaultImageTag), err
}

// fetch resolves an image to its digest, or lists a repository.
func (f *fetcher) fetch(ctx context.Context, namespace string, want decide.Remote, keys Keyring) decide.Result {
	ref, err := parse(want)
	if err != nil { // the name is not repeated: one that does not parse may hold a password
		return decide.Result{Failure: &decide.Failure{Reason: "Invalid", Message: "the source is not a name such as registry.example.com/team/app:1.0"}}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	roundTripper := &allowance{next: f.secure, reserve: func(bytes int64) (func(), bool) { return f.memory.TryReserve(namespace, bytes) }}
	defer roundTripper.end()
	if want.Insecure {
		roundTripper.next = f.insecure
	}
	var failure *decide.Failure
	repository := newRepository(ctx, ref, want.Insecure, roundTripper)
	for _, login := range keys.candidates(ref.Context()) {
		repository.Client = signIn(repository.Reference.Registry, login, roundTripper)
		result, err := ask(ctx, repository, want)
		if err == nil {
			return result
		}
		latest := explain(want.Name, err, keys)
		if failure == nil || failure.Reason == reasonUnauthorized {
			failure = latest
		}
		if latest.Reason != reasonUnauthorized && latest.Reason != reasonNotFound { // some registries hide what a login may not see
			break
		}
	}
	return decide.Result{Failure: failure}
}

const (
	reasonUnauthorized = "Unauthorized"
	reasonNotFound     = "NotFound"
)

// explain uses its own words. The library's errors quote the server's reply, which could hold a token or, from a server
// that is no registry, something that the stream's readers may not see.
func explain(source string, err error, keys Keyring) *decide.Failure {
	reason, message := "InternalError", "the server did not answer as a registry does"
	reply, replied := errors.AsType[*errcode.ErrorResponse](err)
	certificate, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	network, unreachable := errors.AsType[*net.OpError](err)
	request, failed := errors.AsType[*url.Error](err)
	switch {
	case replied && (reply.StatusCode == http.StatusUnauthorized || reply.StatusCode == http.StatusForbidden), errors.Is(err, auth.ErrBasicCredentialNotFound):
		reason, message = reasonUnauthorized, "the registry accepts no pull secret of this namespace"
		if len(keys.unreadable) > 0 {
			message += "; these are malformed: " + strings.Join(keys.unreadable, ", ")
		}
	case replied && reply.StatusCode == http.StatusNotFound:
		reason, message = reasonNotFound, "not found in the registry"
	case replied:
		message = fmt.Sprintf("the registry answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	case errors.Is(err, errTooLarge):
		message = errTooLarge.Error()
	case errors.Is(err, errNoMemory):
		message = errNoMemory.Error()
	case errors.Is(err, egress.ErrOwnPort):
		message = egress.ErrOwnPort.Error()
	case untrusted:
		message = certificate.Error()
	case errors.Is(err, context.DeadlineExceeded) || failed && request.Timeout():
		reason, message = "Timeout", "the registry did not answer in time"
	case unreachable:
		message = "cannot reach the registry: " + network.Err.Error()
	case errors.Is(err, errPlainHTTP) || errors.Is(err, http.ErrSchemeMismatch):
		message = errPlainHTTP.Error()
	}
	return &decide.Failure{Reason: reason, Message: source + ": " + message}
}
