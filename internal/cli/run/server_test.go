package run

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/rest"
)

// A replica with many objects takes long to render their series, and must not be restarted for that.
func TestProbesAnswerWhileAScrapeIsStuck(t *testing.T) {
	begun, finish := make(chan struct{}), make(chan struct{})
	registry := prometheus.NewRegistry()
	registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "stuck"}, func() float64 {
		close(begun)
		<-finish
		return 0
	}))
	mux := routes(func() bool { return true }, registry, false)
	get := func(path string) {
		answer := httptest.NewRecorder()
		mux.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, http.NoBody))
		if answer.Code != http.StatusOK {
			t.Errorf("%s: %d %s", path, answer.Code, answer.Body)
		}
	}
	var scrape sync.WaitGroup
	scrape.Go(func() { get("/metrics") })
	<-begun
	get("/readyz")
	get("/healthz")
	close(finish)
	scrape.Wait()
}

func TestAdvertised(t *testing.T) {
	for _, test := range []struct{ flag, listen, want string }{
		{"", ":8080", "127.0.0.1:8080"},
		{"", "[::]:8080", "127.0.0.1:8080"},
		{"", "127.0.0.2:9", "127.0.0.2:9"},
		{"fd00::7", ":8080", "[fd00::7]:8080"},
		{"flotilla-0.flotilla", "0.0.0.0:80", "flotilla-0.flotilla:80"},
		{"", "127.0.0.1:0", ""},
	} {
		got, err := advertised(test.flag, test.listen, &rest.Config{Host: "https://127.0.0.1:6443"})
		if got != test.want || (err != nil) != (got == "") {
			t.Errorf("%+v: got %q, %v", test, got, err)
		}
	}
}
