package testbed

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
)

// Lagging returns a kubeconfig under which the watches of Rollouts, their children and their children's are late, and
// every third patch to them is answered with a conflict.
func (b *Bed) Lagging(t testing.TB) string {
	t.Helper()
	target, err := url.Parse(b.Config.Host)
	Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(b.Config)
	Must(t, err)
	proxy.FlushInterval = -1
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	disturbed := func(r *http.Request) bool {
		return slices.ContainsFunc([]string{"argoproj.io", "apps", "batch"}, func(group string) bool { return strings.HasPrefix(r.URL.Path, "/apis/"+group+"/") })
	}
	proxy.ModifyResponse = func(reply *http.Response) error {
		if disturbed(reply.Request) && reply.Request.URL.Query().Has("watch") {
			reply.Body = lateBody{reply.Body}
		}
		return nil
	}
	var writes atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if disturbed(r) && r.Method == http.MethodPatch && writes.Add(1)%3 == 0 {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusConflict)
			fmt.Fprint(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Conflict","code":409}`)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)

	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	Must(t, os.WriteFile(kubeconfig, fmt.Appendf(nil,
		`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}`,
		server.URL), 0o600))
	return kubeconfig
}

type lateBody struct{ io.ReadCloser }

func (b lateBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	time.Sleep(150 * time.Millisecond) // the fault under test
	return n, err
}
