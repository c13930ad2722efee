// Package source turns an Application's sources into objects. Helm, Kustomize and Jsonnet run in worker processes, so
// a program that renders them calls worker.RunIfAsked first thing.
package source

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/repository"
	"github.com/flotilla-dev/flotilla/internal/limit"
)

// Errors that callers tell apart, with errors.Is. Any other is a fault in the repository's content or credentials.
var (
	// ErrPending says that the render goes on in the background, and will call the request's Wake.
	ErrPending = errors.New("the sources are still being rendered")
	// ErrUnreachable marks a fault of the network or the server, which may pass.
	ErrUnreachable = repository.ErrUnreachable
	// ErrDestination marks a failure of the request's Live.
	ErrDestination = errors.New("reading the deployed objects")
	// ErrUndiscovered says that a chart cannot be rendered while one of the destination's APIs is down.
	ErrUndiscovered = errors.New("an API cannot be discovered")
	// ErrInvalid marks a source that is wrong or unsupported as it is written in the Application.
	ErrInvalid = repository.ErrInvalid
)

// Request is what to render.
type Request struct {
	App       string // the instance name
	Name      string // the Application's own name
	Project   string
	Namespace string // the destination's
	Sources   []v1alpha1.ApplicationSource
	// Revisions, where set, replace the sources' target revisions, by position.
	Revisions []string
	// Since is when the oldest lookup of refs that will do was begun.
	Since time.Time
	// Hard applies Since to rendered manifests and to downloaded charts as well.
	Hard bool
	// Cluster describes the destination. It is called for Helm sources only, on every Render, and possibly after it.
	Cluster func(context.Context) (kubeVersion string, apiVersions []string, err error)
	// Live returns those of the Application's live objects that a chart asks about, which are only read. Like
	// Cluster, it may be called after Render. If it returns ErrPending, it sees to the waking. Nil finds nothing.
	Live func(context.Context, render.Object) ([]*unstructured.Unstructured, error)
	// Synced is what the live objects were made from, if that is known.
	Synced Target
	// Permitted checks the URLs that the repository itself names, such as dependencies. Nil permits all.
	Permitted func(repoURL string) bool
	Settings  Settings
	// Wake, if set, lets a slow Render return ErrPending. It is called when asking again is worthwhile.
	Wake func()
	// Encoded leaves the objects as JSON, for a caller that reserves memory before it decodes them.
	Encoded bool
}

// Target is sources at revisions.
type Target struct {
	Sources   []v1alpha1.ApplicationSource
	Revisions []string
}

// Settings are Argo CD's, from the control namespace. They are only read.
type Settings struct {
	Secrets    []*corev1.Secret
	Config     map[string]string // argocd-cm
	KnownHosts string
	TLSCerts   map[string]string
}

// Result is the output of all of an Application's sources.
type Result struct {
	Objects   []*unstructured.Unstructured // the caller's own copies
	Encoded   [][]byte                     // instead of Objects, if the request says so; they are shared, and only to be read
	Revisions []string
	Types     []string // "" for a source that only lends its files
}

// Renderer renders sources, and caches repositories and outputs. It is safe for concurrent use.
type Renderer struct {
	store      *repository.Store
	pool       *render.Pool
	budget     *limit.Memory
	outputs    *limit.Cache[cacheKey, []*output]
	background *background
	metrics    collector
}

// New returns a Renderer, which starts no process until it needs one.
func New(options Options) *Renderer {
	options = options.withDefaults()
	return &Renderer{
		store: repository.NewStore(repository.Options{
			CacheBytes: options.SourceCacheMiB << 20, Memory: options.Budget, Timeout: options.SourceTimeout, Metrics: options.Metrics,
		}),
		pool:       render.NewPool(render.Limits{Workers: options.Workers, Time: options.Timeout, MemoryBytes: options.MemoryMiB << 20, Budget: options.Budget}),
		budget:     options.Budget,
		outputs:    limit.NewCache[cacheKey, []*output](min(options.CacheMiB<<20, options.Budget.Size()/8)),
		background: &background{tasks: map[cacheKey]*task{}},
		metrics:    newMetrics(options.Metrics),
	}
}

// Close ends the fetches, the background renders and the workers.
func (r *Renderer) Close() {
	r.background.running.Stop()
	r.store.Close()
	r.pool.Close()
}

// Invalidate makes the next Render that uses a repository look up its refs again.
func (r *Renderer) Invalidate(repoURL string) {
	r.store.Invalidate(repoURL)
	r.background.invalidate(repoURL)
}

// Render returns the objects of all sources or an error, never a part of them.
func (r *Renderer) Render(ctx context.Context, request Request) (Result, error) {
	if err := Validate(request.Sources); err != nil {
		return Result{}, err
	}
	if now := time.Now(); request.Since.After(now) { // it may come from another machine's clock
		request.Since = now
	}
	if request.Wake == nil {
		return r.renderAll(ctx, request).result(request.Encoded)
	}
	current := func(o outcome) bool { return newApplication(r, request).stillDeployed(ctx, o) }
	return r.background.run(request, r.renderAll, current).result(request.Encoded)
}

// outcome is a Result before its objects are decoded.
type outcome struct {
	revisions []string
	outputs   []*output
	err       error
	asOf      time.Time // when its oldest lookup was begun
}

func (r *Renderer) renderAll(ctx context.Context, request Request) (o outcome) {
	app := newApplication(r, request)
	defer func() {
		if cause := recover(); cause != nil { // in the background, nothing else would catch it
			o.err = fmt.Errorf("rendering crashed: %v", cause)
		}
		o.asOf = app.session.AsOf
	}()
	if o.revisions, o.err = app.resolve(ctx); o.err != nil {
		return o
	}
	for i := range request.Sources {
		rendered, err := app.render(ctx, i)
		if err != nil {
			return outcome{err: app.explain(i, err)}
		}
		o.outputs = append(o.outputs, rendered)
	}
	return o
}

func (o outcome) result(leaveEncoded bool) (Result, error) {
	if o.err != nil {
		return Result{}, o.err
	}
	result := Result{Revisions: append([]string(nil), o.revisions...)}
	for _, rendered := range o.outputs {
		result.Types = append(result.Types, string(rendered.tool))
		if leaveEncoded {
			result.Encoded = append(result.Encoded, rendered.objects...)
			continue
		}
		for _, encoded := range rendered.objects {
			object := &unstructured.Unstructured{}
			if err := json.Unmarshal(encoded, &object.Object); err != nil {
				return Result{}, err
			}
			result.Objects = append(result.Objects, object)
		}
	}
	return result, nil
}
