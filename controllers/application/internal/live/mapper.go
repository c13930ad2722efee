package live

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/restmapper"
)

// A mapper reads each API version by itself. controller-runtime's reads under one lock, so that an API that hangs
// stops all; it takes one that is down for one that has gone; and it never reads a known kind again.
type mapper struct {
	discovery *discovery.DiscoveryClient
	// onChange is called when a kind has changed its scope or its plural, or has gone.
	onChange func()
	// versions holds an *apiVersion by schema.GroupVersion.
	versions sync.Map
}

type apiVersion struct {
	stale atomic.Bool

	mu        sync.Mutex
	readAt    time.Time
	resources []metav1.APIResource
	// kinds is nil until a read has succeeded, and err is why the last one failed.
	kinds meta.RESTMapper
	err   error
}

// expire has an API version read again at its next use.
func (m *mapper) expire(version schema.GroupVersion) { m.entry(version).stale.Store(true) }

func (m *mapper) entry(version schema.GroupVersion) *apiVersion {
	known, ok := m.versions.Load(version)
	if !ok {
		known, _ = m.versions.LoadOrStore(version, &apiVersion{})
	}
	v, _ := known.(*apiVersion)
	return v
}

// ask puts a question to one API version, and reads that again before it takes no for an answer.
func ask[T any](m *mapper, version schema.GroupVersion, question func(meta.RESTMapper) (T, error)) (answer T, err error) {
	began, v := time.Now(), m.entry(version)
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.kinds != nil && !v.stale.Load() {
		if answer, err = question(v.kinds); !meta.IsNoMatchError(err) {
			return answer, err
		}
	}
	// Those who have waited for one read share it.
	if v.readAt.Before(began) {
		m.read(version, v)
	}
	if v.kinds == nil {
		return answer, v.err
	}
	if answer, err = question(v.kinds); err != nil && v.err != nil {
		err = v.err
	}
	return answer, err
}

func (m *mapper) read(version schema.GroupVersion, v *apiVersion) {
	v.stale.Store(false)
	list, err := m.discovery.ServerResourcesForGroupVersionWithContext(context.Background(), version.String())
	v.readAt, v.err = time.Now(), nil
	if apierrors.IsNotFound(err) {
		list = &metav1.APIResourceList{}
	} else if err != nil {
		v.err = fmt.Errorf("%w: %s: %w", ErrDiscovery, version, stableCause(err))
		return
	}
	gone := func(was metav1.APIResource) bool {
		return !strings.Contains(was.Name, "/") && !slices.ContainsFunc(list.APIResources, func(is metav1.APIResource) bool {
			return is.Name == was.Name && is.Kind == was.Kind && is.Namespaced == was.Namespaced
		})
	}
	if slices.ContainsFunc(v.resources, gone) {
		m.onChange()
	}
	only := metav1.GroupVersionForDiscovery{GroupVersion: version.String(), Version: version.Version}
	v.resources, v.kinds = list.APIResources, restmapper.NewDiscoveryRESTMapper([]*restmapper.APIGroupResources{{
		Group:              metav1.APIGroup{Name: version.Group, Versions: []metav1.GroupVersionForDiscovery{only}, PreferredVersion: only},
		VersionedResources: map[string][]metav1.APIResource{version.Version: list.APIResources},
	}})
}

// askEach returns the first answer of a group's versions, or with none given of all that it has.
func askEach[T any](m *mapper, group string, versions []string, question func(meta.RESTMapper) (T, error)) (answer T, err error) {
	if len(versions) == 0 || versions[0] == "" {
		if versions, err = m.versionsOf(group); err != nil {
			return answer, err
		}
	}
	answer, err = question(meta.NewDefaultRESTMapper(nil))
	for _, version := range versions {
		found, failure := ask(m, schema.GroupVersion{Group: group, Version: version}, question)
		if failure == nil {
			return found, nil
		}
		if meta.IsNoMatchError(err) {
			err = failure
		}
	}
	return answer, err
}

// versionsOf returns a group's versions, the preferred one first, as the server lists them.
func (m *mapper) versionsOf(name string) (versions []string, _ error) {
	if name == "" {
		return []string{"v1"}, nil
	}
	var group metav1.APIGroup
	if err := m.discovery.RESTClient().Get().AbsPath("/apis", name).Do(context.Background()).Into(&group); err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("%w: %s: %w", ErrDiscovery, name, stableCause(err))
	}
	for _, version := range group.Versions {
		versions = append(versions, version.Version)
	}
	return versions, nil
}

func (m *mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	return askEach(m, kind.Group, versions, func(in meta.RESTMapper) (*meta.RESTMapping, error) { return in.RESTMapping(kind, versions...) })
}

func (m *mapper) RESTMappings(kind schema.GroupKind, versions ...string) ([]*meta.RESTMapping, error) {
	return askEach(m, kind.Group, versions, func(in meta.RESTMapper) ([]*meta.RESTMapping, error) { return in.RESTMappings(kind, versions...) })
}

func (m *mapper) KindFor(r schema.GroupVersionResource) (schema.GroupVersionKind, error) {
	return askAbout(m, r, meta.RESTMapper.KindFor)
}

func (m *mapper) KindsFor(r schema.GroupVersionResource) ([]schema.GroupVersionKind, error) {
	return askAbout(m, r, meta.RESTMapper.KindsFor)
}

func (m *mapper) ResourceFor(r schema.GroupVersionResource) (schema.GroupVersionResource, error) {
	return askAbout(m, r, meta.RESTMapper.ResourceFor)
}

func (m *mapper) ResourcesFor(r schema.GroupVersionResource) ([]schema.GroupVersionResource, error) {
	return askAbout(m, r, meta.RESTMapper.ResourcesFor)
}

// ResourceSingularizer is given no group, and so knows only the core one.
func (m *mapper) ResourceSingularizer(resource string) (string, error) {
	return askEach(m, "", nil, func(in meta.RESTMapper) (string, error) { return in.ResourceSingularizer(resource) })
}

func askAbout[T any](m *mapper, r schema.GroupVersionResource, method func(meta.RESTMapper, schema.GroupVersionResource) (T, error)) (T, error) {
	return askEach(m, r.Group, []string{r.Version}, func(in meta.RESTMapper) (T, error) { return method(in, r) })
}
