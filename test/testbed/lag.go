package testbed

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// Lagging returns a kubeconfig under which the watches of Rollouts, their children and their children's are late, and
// every third patch to them is answered with a conflict.
func (b *Bed) Lagging(t testing.TB) string {
	t.Helper()
	var writes atomic.Int64
	server := b.Proxy(t, func(w http.ResponseWriter, r *http.Request, cluster http.Handler) {
		disturbed := slices.ContainsFunc([]string{"argoproj.io", "apps", "batch"}, func(group string) bool { return strings.HasPrefix(r.URL.Path, "/apis/"+group+"/") })
		switch {
		case disturbed && r.Method == http.MethodPatch && writes.Add(1)%3 == 0:
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusConflict)
			fmt.Fprint(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","reason":"Conflict","code":409}`)
		case disturbed && r.URL.Query().Has("watch"):
			cluster.ServeHTTP(lateWriter{w}, r)
		default:
			cluster.ServeHTTP(w, r)
		}
	})

	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	Must(t, os.WriteFile(kubeconfig, fmt.Appendf(nil,
		`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}`,
		server), 0o600))
	return kubeconfig
}

type lateWriter struct{ http.ResponseWriter }

func (w lateWriter) Write(p []byte) (int, error) {
	time.Sleep(150 * time.Millisecond) // the fault under test
	return w.ResponseWriter.Write(p)
}

// Unwrap lets the proxy flush each event.
func (w lateWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
