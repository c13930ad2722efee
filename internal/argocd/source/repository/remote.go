package repository

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/limit/egress"
)

// Limits on what is read into memory from a server.
const (
	maxListingBytes = 128 << 20 // refs, or a chart repository's index
	maxFileBytes    = 10 << 20  // a values file or manifest named by URL
)

// remote is what is known of one endpoint.
type remote struct {
	endpoint
	address   *url.URL
	http      *http.Client
	store     *Store
	metrics   *collector
	limit     int64 // on what one fetch unpacks
	pushed    atomic.Pointer[time.Time]
	spool     Spool
	polled    atomic.Pointer[savedFile] // an index, or a file named by URL
	refsBytes atomic.Int64              // the memory of the last list of refs

	trees        sharedMap[*Node]
	download     shared[Blob]
	refs         shared[*advertisement]
	objects      objects
	installation shared[*ghinstallation.Transport]
	index        shared[*index]
	lastIndex    *index // used only by the attempt at index that is running
	tags         sharedMap[[]string]
	digests      sharedMap[string]
	tokens       auth.Cache
}

func newRemote(e endpoint, s *Store) (*remote, error) {
	address, err := parseURL(e.url)
	if err != nil {
		return nil, err
	}
	r := &remote{endpoint: e, address: address, store: s, metrics: s.metrics, limit: s.options.CacheBytes / 2, tokens: auth.NewCache()}
	r.objects.spool, r.objects.maxMemory = &r.spool, s.cacheMemory()
	r.http, err = newHTTPClient(e, s)
	return r, err
}

// size returns what a remote takes on disk and in memory.
func (r *remote) size() (disk, memory int64) {
	disk, memory = r.spool.Size(), r.spool.Memory()+r.objects.memory.Load()+r.refsBytes.Load()
	if polled := r.polled.Load(); polled != nil {
		disk, memory = disk+polled.Size(), memory+polled.Size()/8 // the entries that have been parsed
	}
	return disk, memory
}

// explain names the repository in an error, takes credentials out of it, and marks the faults that may pass.
func (r *remote) explain(err error) error {
	if err == nil {
		return nil
	}
	message := argocd.RedactURLs(r.url + ": " + err.Error())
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
	timeout, timed := errors.AsType[net.Error](err)
	return network && !errors.Is(err, egress.ErrLinkLocal) || timed && timeout.Timeout() ||
		code >= 500 || code == http.StatusTooManyRequests ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, ErrStorage)
}
