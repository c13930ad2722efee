package repository

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/flotilla-dev/flotilla/internal/egress"
	"github.com/flotilla-dev/flotilla/internal/gitops/tree"
)

// Limits on what is read into memory from a server.
const (
	maxListingBytes = 128 << 20 // refs, or a chart repository's index
	maxFileBytes    = 10 << 20  // a values file or manifest named by URL
)

// remote is what is known of one endpoint.
type remote struct {
	endpoint
	address *url.URL
	http    *http.Client
	metrics *metrics
	limit   int64 // on what one fetch unpacks
	pushed  atomic.Pointer[time.Time]
	spool   tree.Spool

	trees     sharedMap[*tree.Node]
	download  shared[tree.Blob]
	refs      shared[*advertisement]
	objects   objects
	appToken  shared[string]
	index     shared[*index]
	lastIndex *index // used only by the attempt at index that is running
	tags      sharedMap[[]string]
	digests   sharedMap[string]
	tokens    auth.Cache
}

func newRemote(e endpoint, limit int64, m *metrics) (*remote, error) {
	address, err := parseURL(e.url)
	if err != nil {
		return nil, err
	}
	r := &remote{endpoint: e, address: address, metrics: m, limit: limit, tokens: auth.NewCache()}
	r.objects.spool = &r.spool
	r.http, err = newHTTPClient(e)
	return r, err
}

// explain names the repository in an error, takes credentials out of it, and marks the faults that may pass.
func (r *remote) explain(err error) error {
	if err == nil {
		return nil
	}
	message := Redact(r.url + ": " + err.Error())
	password, _ := r.address.User.Password()
	for _, secret := range []string{r.password, r.bearerToken, password} {
		if secret != "" {
			message = strings.ReplaceAll(message, secret, "***")
		}
	}
	if mayPass(err) {
		return marked{errors.New(message), ErrUnreachable}
	}
	return marked{errors.New(message), err}
}

func mayPass(err error) bool {
	code := 0
	if status, ok := errors.AsType[statusError](err); ok {
		code = int(status)
	} else if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		code = response.StatusCode
	}
	_, network := errors.AsType[*net.OpError](err)
	return network && !errors.Is(err, egress.ErrLinkLocal) || code >= 500 || code == http.StatusTooManyRequests ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, tree.ErrStorage)
}

func readAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err == nil && int64(len(data)) > limit {
		err = fmt.Errorf("the answer is larger than %d MiB", limit>>20)
	}
	return data, err
}
