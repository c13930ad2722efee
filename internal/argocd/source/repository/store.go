// Package repository resolves revisions and fetches trees from Git servers, chart repositories and OCI registries.
// However many Applications ask at once, a repository gets one lookup and one fetch.
package repository

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/limit"
	"github.com/flotilla-dev/flotilla/metrics"
)

// remoteCost is charged for a repository's connections, refs and open file.
const remoteCost = 1 << 20

// Location names files in a repository.
type Location struct {
	URL string
	// Chart names a chart in a chart repository or, if the URL has no scheme or is oci://, in a registry.
	Chart     string
	Revision  string
	TagPrefix string
	// NamedBy is the URL of the source whose files name this one, as a dependency or a remote base.
	NamedBy string
}

// Options bound a Store.
type Options struct {
	CacheBytes int64 // on disk
	Memory     *limit.Memory
	Timeout    time.Duration // of one lookup or fetch
	Metrics    *metrics.Set
}

// Store caches what has been looked up and fetched.
type Store struct {
	options  Options
	metrics  *collector
	hosts    *limit.Semaphores
	attempts limit.Tasks
	mu       sync.Mutex // makes finding and adding a remote one step
	remotes  *limit.Cache[endpoint, *remote]
}

// NewStore returns an empty Store.
func NewStore(options Options) *Store {
	return &Store{
		options: options, metrics: newMetrics(options.Metrics), hosts: limit.NewSemaphores(requestsPerHost),
		remotes: limit.NewCache[endpoint, *remote](options.CacheBytes),
	}
}

// Close ends the lookups and fetches that are under way.
func (s *Store) Close() { s.attempts.Stop() }

// cacheMemory is the share of the memory budget that indexes what is on disk.
func (s *Store) cacheMemory() int64 { return s.options.Memory.Size() / 4 }

// Invalidate makes the next use of a repository look up its refs again. Any form of its URL will do.
func (s *Store) Invalidate(url string) {
	now, id := time.Now(), Identity(url)
	for _, r := range s.remotes.Values() {
		if Identity(r.url) == id {
			r.pushed.Store(&now)
		}
	}
}

// Session is one Application's use of the Store, for one render. It is not safe for concurrent use.
type Session struct {
	Store   *Store
	Access  Access
	Project string
	// Since is when the oldest lookup that will do was begun.
	Since time.Time
	// Refetch applies Since to charts too, which are otherwise taken never to change under one version.
	Refetch bool
	// PassCredentials sends a chart repository's credentials to other hosts that its index names.
	PassCredentials bool
	// AsOf is lowered to the beginning of each lookup that is used.
	AsOf time.Time
}

// Resolve turns a branch, tag or range into a commit, chart version or digest.
func (s *Session) Resolve(ctx context.Context, at Location) (string, error) {
	return use(s, at, func(b backend) (string, error) { return b.resolve(ctx, at) })
}

// Tree returns the files at a revision that Resolve gave.
func (s *Session) Tree(ctx context.Context, at Location) (*Node, error) {
	return use(s, at, func(b backend) (*Node, error) { return b.tree(ctx, at) })
}

// Download returns the file at an HTTP or HTTPS URL. It sends no stored credentials.
func (s *Session) Download(ctx context.Context, url string) (Blob, error) {
	r, err := s.Store.remote(s.Access.anonymous(url))
	if err != nil {
		return Blob{}, err
	}
	defer s.Store.charge(r)
	blob, err := r.download.get(ctx, s.lookup(r), func(ctx context.Context) (Blob, error) {
		return r.saveAgain(ctx, url, maxFileBytes)
	})
	return blob, r.explain(err)
}

type backend interface {
	resolve(context.Context, Location) (string, error)
	tree(context.Context, Location) (*Node, error)
}

func use[T any](s *Session, at Location, do func(backend) (T, error)) (none T, _ error) {
	inRegistry := strings.HasPrefix(at.URL, ociScheme) || at.Chart != "" && !strings.Contains(at.URL, "://")
	e, err := s.Access.endpoint(at, s.Project)
	if err != nil {
		return none, err
	}
	r, err := s.Store.remote(e)
	if err != nil {
		return none, err
	}
	defer s.Store.charge(r)
	var b backend = gitBackend{r, s}
	if inRegistry {
		b = registryBackend{r, s}
	} else if at.Chart != "" {
		b = chartBackend{r, s}
	}
	value, err := do(b)
	return value, r.explain(err)
}

// lookup is how fresh an answer about refs, tags or versions has to be.
func (s *Session) lookup(r *remote) freshness {
	since := s.Since
	if pushed := r.pushed.Load(); pushed != nil && pushed.After(since) {
		since = *pushed
	}
	return freshness{success: since, failure: since, timeout: s.Store.options.Timeout, tasks: &s.Store.attempts, asOf: &s.AsOf}
}

// fetch is how fresh the files of a resolved revision have to be.
func (s *Session) fetch(r *remote, refetch bool) freshness {
	f := s.lookup(r)
	if f.asOf = nil; !refetch {
		f.success = time.Time{}
	}
	return f
}

func (s *Store) remote(e endpoint) (*remote, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r, ok := s.remotes.Get(e); ok {
		return r, nil
	}
	r, err := newRemote(e, s)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", argocd.RedactURLs(e.url), err)
	}
	s.remotes.Put(e, r, remoteCost)
	return r, nil
}

// charge records what a remote has grown to. One that outgrows the budget is dropped whole, and starts afresh with
// only the revisions that are still in use. It counts by its share of the disk or of the memory, whichever is larger.
func (s *Store) charge(r *remote) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if current, _ := s.remotes.Get(r.endpoint); current == r {
		disk, memory := r.size()
		share := float64(memory) / float64(s.cacheMemory())
		s.remotes.Put(r.endpoint, r, remoteCost+max(disk, int64(share*float64(s.options.CacheBytes))))
	}
}

// Errors that callers tell apart.
var (
	ErrUnreachable = errors.New("the repository is unreachable")
	ErrInvalid     = errors.New("the source is invalid")
)

// marked is an error that also matches a mark, which does not show in its message.
type marked struct{ err, mark error }

func (m marked) Error() string   { return m.err.Error() }
func (m marked) Unwrap() []error { return []error{m.err, m.mark} }

// Invalid returns an error that matches ErrInvalid.
func Invalid(format string, args ...any) error {
	return marked{fmt.Errorf(format, args...), ErrInvalid}
}
