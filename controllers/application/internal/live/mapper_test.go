package live

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

var thing = schema.GroupKind{Group: "example.com", Kind: "Thing"}

// newMapper serves Things as version v1, and leaves the group other.example.com to other.
func newMapper(t *testing.T, namespaced *atomic.Bool, other http.HandlerFunc) (m *mapper, reads, changes *atomic.Int32) {
	reads, changes = &atomic.Int32{}, &atomic.Int32{}
	send := func(w http.ResponseWriter, value any) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(value)
	}
	routes := http.NewServeMux()
	routes.Handle("/apis/other.example.com/", other)
	routes.HandleFunc("/apis/example.com", func(w http.ResponseWriter, _ *http.Request) {
		send(w, metav1.APIGroup{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroup"}, Versions: []metav1.GroupVersionForDiscovery{{Version: "v2"}, {Version: "v1"}}})
	})
	routes.HandleFunc("/apis/example.com/v1", func(w http.ResponseWriter, _ *http.Request) {
		reads.Add(1)
		send(w, metav1.APIResourceList{APIResources: []metav1.APIResource{{Name: "things", Kind: "Thing", Namespaced: namespaced.Load()}}})
	})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	client := discovery.NewDiscoveryClientForConfigOrDie(&rest.Config{Host: server.URL})
	return &mapper{discovery: client, onChange: func() { changes.Add(1) }}, reads, changes
}

func TestAKindIsReadAgainOnlyOnceItHasExpired(t *testing.T) {
	var namespaced atomic.Bool
	m, reads, changes := newMapper(t, &namespaced, http.NotFound)
	check := func(wantNamespaced bool, wantReads, wantChanges int32) {
		t.Helper()
		mapping, err := m.RESTMapping(thing)
		if err != nil {
			t.Fatal(err)
		}
		if got := served(mapping); got != (servedKind{thing.WithVersion("v1"), "things", wantNamespaced}) || reads.Load() != wantReads || changes.Load() != wantChanges {
			t.Errorf("%+v, after %d reads and %d changes", got, reads.Load(), changes.Load())
		}
	}
	check(false, 1, 0)
	m.expire(thing.WithVersion("v1").GroupVersion())
	check(false, 2, 0)
	namespaced.Store(true)
	check(false, 2, 0)
	m.expire(thing.WithVersion("v1").GroupVersion())
	check(true, 3, 1)
	for _, kind := range []schema.GroupKind{{Group: thing.Group, Kind: "Other"}, {Group: "none.example.com", Kind: "Thing"}} {
		if _, err := m.RESTMapping(kind); !meta.IsNoMatchError(err) {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestAnAPIThatIsDownHasNotGoneAndHoldsUpNoOther(t *testing.T) {
	asked, answer := make(chan struct{}), make(chan struct{})
	m, _, _ := newMapper(t, &atomic.Bool{}, func(w http.ResponseWriter, _ *http.Request) {
		close(asked)
		<-answer
		http.Error(w, "down", http.StatusServiceUnavailable)
	})
	failure := make(chan error)
	go func() {
		_, err := m.RESTMapping(schema.GroupKind{Group: "other.example.com", Kind: "Metric"}, "v1")
		failure <- err
	}()
	<-asked
	if _, err := m.RESTMapping(thing, "v1"); err != nil {
		t.Error(err)
	}
	close(answer)
	if err := <-failure; meta.IsNoMatchError(err) || !errors.Is(err, ErrDiscovery) {
		t.Errorf("the API that is down: %v", err)
	}
}
