package rollout

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/flotilla-dev/flotilla/internal/testbed"
)

// laggingFleet starts a fleet whose watches are late, and which is told of a conflict at every third write to a
// Rollout or a child.
func (a *app) laggingFleet() {
	t := a.t
	target, err := url.Parse(bed.Config.Host)
	testbed.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(bed.Config)
	testbed.Must(t, err)
	proxy.FlushInterval = -1
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	disturbed := func(r *http.Request) bool {
		return strings.HasPrefix(r.URL.Path, "/apis/argoproj.io/") || strings.HasPrefix(r.URL.Path, "/apis/apps/")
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
	testbed.Must(t, os.WriteFile(kubeconfig, fmt.Appendf(nil,
		`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}`,
		server.URL), 0o600))
	a.ownFleet(2, "--controllers", "rollout", "--kubeconfig", kubeconfig)
}

type lateBody struct{ io.ReadCloser }

func (b lateBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	time.Sleep(150 * time.Millisecond) // the fault under test
	return n, err
}

func TestLagAndConflictsLoseAndRepeatNothing(t *testing.T) {
	a := newApp(t)
	a.laggingFleet()
	a.template()
	a.deploy(`replicas: 2, strategy: {canary: {steps: [{pause: {}}, {pause: {}}, {setWeight: 50}, {analysis: ` + check + `}, {pause: {}}]}}`)
	a.setImage("2")

	// Each promotion is sent as soon as its pause shows, before the fleet's watch has brought that pause back.
	a.await("Paused at step 0")
	a.promote()
	a.await("Paused at step 1")
	a.promote()
	a.await("Progressing at step 3")
	a.judge("-2-3", "Successful")
	a.await("Paused at step 4")
	a.promote()
	a.await("Healthy")
	a.expect("runs", "-2-3", a.runs)
	a.expectSizes("v1=0 v2=2")
	if reasons := a.reasons(); strings.Count(reasons, "Paused") != 3 || strings.Count(reasons, "StepCompleted") != 5 || strings.Contains(reasons, "Aborted") {
		t.Errorf("Events: %s", reasons)
	}
}
