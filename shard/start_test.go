package shard

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
)

// A saturatedServer takes ten seconds to answer. It allows everything, and serves no kind.
type saturatedServer struct{}

func (saturatedServer) RoundTrip(request *http.Request) (*http.Response, error) {
	select {
	case <-time.After(10 * time.Second):
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
	reply := httptest.NewRecorder()
	if reply.Header().Set("Content-Type", "application/json"); strings.HasSuffix(request.URL.Path, "reviews") {
		fmt.Fprint(reply, `{"apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview", "status": {"allowed": true}}`)
	} else {
		reply.WriteHeader(http.StatusNotFound)
	}
	return reply.Result(), nil
}

func TestManyControllersStartOnASaturatedServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		config := &rest.Config{Host: "http://server.invalid", WrapTransport: func(http.RoundTripper) http.RoundTripper { return saturatedServer{} }}
		fleet, err := New(config, Options{Namespace: "fleet", Fleet: "fleet", Name: "a"})
		if err != nil {
			t.Fatal(err)
		}
		for i := range 20 {
			NewController(fleet, ControllerOptions[*corev1.ConfigMap]{
				Name: fmt.Sprint("c", i), Reconcile: func(context.Context, *corev1.ConfigMap) (time.Duration, error) { return 0, nil },
			})
		}
		for _, r := range fleet.runners {
			defer r.queue.Stop()
		}
		defer fleet.background.start(t.Context())()
		if err := fleet.prepare(t.Context()); err != nil {
			t.Error(err)
		}
	})
}
