package live

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
	"github.com/flotilla-dev/flotilla/shard"
)

// fakeCache holds what a test puts there, so it can lag behind the server.
type fakeCache struct {
	shard.MirrorOptions
	objects map[client.ObjectKey]*unstructured.Unstructured
	// listed is closed when the first list has ended, with err.
	listed  chan struct{}
	err     error
	relists int
	stopped bool
}

func (c *fakeCache) WaitIn(ctx context.Context, _ string, _ client.Object) error {
	select {
	case <-c.listed:
		return c.err
	default:
	}
	select {
	case <-c.listed:
		return c.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *fakeCache) Lookup(_ client.Object, value string) (found []*unstructured.Unstructured, _ error) {
	for _, obj := range c.objects {
		if c.Index(obj) == value {
			found = append(found, obj)
		}
	}
	return found, nil
}

func (c *fakeCache) Wrote(obj *unstructured.Unstructured) {
	c.objects[client.ObjectKeyFromObject(obj)] = obj
}

func (c *fakeCache) Get(key client.ObjectKey) *unstructured.Unstructured { return c.objects[key] }
func (c *fakeCache) Len() int                                            { return len(c.objects) }
func (c *fakeCache) Relist()                                             { c.relists++ }
func (c *fakeCache) Stop()                                               { c.stopped = true }

// A fixture is the Application shop, on a cluster that serves ConfigMaps and Secrets.
type fixture struct {
	*testing.T
	subject *compare.Subject
	view    *View
	caches  map[string]*fakeCache
	woken   chan client.ObjectKey

	mu sync.Mutex
	// stored are the server's ConfigMaps by name, and reads the names that it was asked for; a list is "*".
	stored map[string]*unstructured.Unstructured
	reads  []string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, caches: map[string]*fakeCache{}, woken: make(chan client.ObjectKey, 100), stored: map[string]*unstructured.Unstructured{}}
	for _, kind := range []string{"ConfigMap", "Secret"} {
		f.caches[kind] = &fakeCache{objects: map[client.ObjectKey]*unstructured.Unstructured{}, listed: make(chan struct{})}
		close(f.caches[kind].listed)
	}
	server := httptest.NewServer(f)
	t.Cleanup(server.Close)
	fleet, err := shard.New(&rest.Config{Host: server.URL, QPS: -1}, shard.Options{Namespace: "n", Fleet: "f", Name: "a"})
	f.must(err)
	clusters := New(fleet, func(queue Queue, key client.ObjectKey) {
		if queue == Refreshes {
			f.woken <- key
		}
	})
	t.Cleanup(clusters.Close)
	clusters.newCache = func(opts shard.MirrorOptions) (objectCache, error) {
		f.caches[opts.Kind.Kind].MirrorOptions = opts
		return f.caches[opts.Kind.Kind], nil
	}
	f.subject = &compare.Subject{
		App: &v1alpha1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: "shop"}}, Instance: "shop",
		Settings: &settings.Settings{Tracking: argocd.Tracking{Method: argocd.TrackByAnnotation}},
		Cluster:  settings.Cluster{Server: v1alpha1.InClusterServer},
	}
	f.view = clusters.View(f.subject.App)
	f.inSession(func(*Session) {})
	<-f.woken // The first probe has been answered.
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	var answer any = struct{}{}
	switch _, name, configMaps := strings.Cut(r.URL.Path, "/configmaps"); {
	case r.URL.Path == "/api/v1":
		answer = metav1.APIResourceList{APIResources: []metav1.APIResource{
			{Name: "configmaps", Kind: "ConfigMap", Namespaced: true}, {Name: "secrets", Kind: "Secret", Namespaced: true},
		}}
	case configMaps && name == "":
		list := metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadataList"}}
		for name, obj := range f.stored {
			list.Items = append(list.Items, metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: "prod", Name: name, UID: obj.GetUID()}})
		}
		answer, f.reads = list, append(f.reads, "*")
	case configMaps && f.stored[name[1:]] != nil:
		answer, f.reads = f.stored[name[1:]], append(f.reads, name[1:])
	case configMaps:
		f.reads = append(f.reads, name[1:])
		fallthrough
	case r.URL.Path != "/version":
		http.NotFound(w, r)
		return
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func refTo(name string) compare.Ref {
	return compare.Ref{Key: apply.Key{Kind: "ConfigMap", Namespace: "prod", Name: name}, Version: corev1.SchemeGroupVersion.Version}
}

// configMap returns an object in the Application's slot, with the mark of instance.
func (f *fixture) configMap(name, instance string) *unstructured.Unstructured {
	obj := refTo(name).Stub()
	obj.SetUID(types.UID(name))
	apply.SetLabel(obj, v1alpha1.LabelAppSlot, f.view.slot)
	f.must(f.subject.Settings.Tracking.Stamp(obj, instance, "prod"))
	return obj
}

func (f *fixture) store(obj *unstructured.Unstructured) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.stored[obj.GetName()] = obj
}

func (f *fixture) inSession(use func(*Session)) {
	s, err := f.view.Open(f.subject, Refreshes)
	f.must(err)
	defer s.Close()
	use(s)
}

func (f *fixture) observe(refs ...compare.Ref) (found compare.Objects, err error) {
	f.inSession(func(s *Session) { found, err = s.Observe(f.Context(), refs) })
	return found, err
}

// expect checks the names that an observation finds, and those that it asks the server for.
func (f *fixture) expect(wantFound, wantReads string, refs ...compare.Ref) {
	f.Helper()
	found, err := f.observe(refs...)
	var names []string
	for key := range found {
		names = append(names, key.Name)
	}
	slices.Sort(names)
	if errors.Is(err, ErrPending) {
		names, err = []string{"pending"}, nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	got, reads := cmp.Or(strings.Join(names, " "), "nothing"), cmp.Or(strings.Join(f.reads, " "), "nothing")
	if f.reads = nil; err != nil || got != wantFound || reads != wantReads {
		f.Errorf("found %s after reading %s (error %v), want %s after reading %s", got, reads, err, wantFound, wantReads)
	}
}
