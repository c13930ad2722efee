package source_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/internal/limit"
	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

func TestAHangingServerHoldsNoWorker(t *testing.T) {
	asked, release := make(chan struct{}, 10), make(chan struct{})
	charts := serveCharts(t, "1.0.0")
	charts.served["/values"], charts.served["/cm.yaml"] = []byte("a: b"), []byte(configMap("remote"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- struct{}{}
		<-release
		charts.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f := setUpWith(t, source.Options{Workers: 1}, files{
		"good/Chart.yaml": chartFile, "good/templates/cm.yaml": configMap("good"),
		"dependency/Chart.yaml":   chartFile + "dependencies: [{name: db, version: 1.0.0, repository: '" + server.URL + "'}]",
		"file/kustomization.yaml": "resources: ['" + server.URL + "/cm.yaml']",
	})
	var slow sync.WaitGroup
	for at, want := range map[string]string{"dependency": "db-1.0.0", "file": "remote", "good, helm: {valueFiles: ['" + server.URL + "/values']}": "good"} {
		request := f.request("path: " + at)
		slow.Go(func() {
			if result, err := f.renderer.Render(t.Context(), request); err != nil || names(result.Objects) != want {
				t.Errorf("%s: got %q, %v", at, names(result.Objects), err)
			}
		})
		<-asked
	}
	f.expect(f.request("path: good"), "good")
	close(release)
	slow.Wait()
}

func TestAChartRepositoryIsNotFlooded(t *testing.T) {
	const apps = 40
	charts := serveCharts(t)
	for i := range apps {
		version := fmt.Sprint("1.0.", i)
		charts.publish(version, archive(t, files{"db/Chart.yaml": "version: " + version, "db/cm.yaml": configMap("db")}))
	}
	var connections sync.Map
	var count atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, seen := connections.LoadOrStore(r.RemoteAddr, true); !seen {
			count.Add(1)
		}
		charts.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f := setUp(t, nil)
	var all sync.WaitGroup
	for i := range apps {
		request := f.request(fmt.Sprintf("chart: db, directory: {include: cm.yaml}, targetRevision: 1.0.%d, repoURL: %s", i, server.URL))
		all.Go(func() {
			if _, err := f.renderer.Render(t.Context(), request); err != nil {
				t.Error(err)
			}
		})
	}
	if all.Wait(); count.Load() > 4 {
		t.Errorf("%d connections were made", count.Load())
	}
}

func TestRendersTakeTheirMemoryFromTheBudget(t *testing.T) {
	f := setUpWith(t, source.Options{Budget: limit.NewMemory(300 << 20)}, files{
		"large/Chart.yaml": chartFile, "large/templates/a.yaml": configMap("a"), "large/file": strings.Repeat("x", 30<<20),
		"greedy/Chart.yaml": chartFile, "greedy/templates/a.yaml": `{{ range until 500 }}{{ repeat 1000000 "x" }}{{ end }}`,
	})
	bounded.Run(t, func() {
		f.expect(f.request("path: large"), "a")
		if err := f.errorOf(f.request("path: greedy"), "memory budget", "300 MiB"); !errors.Is(err, limit.ErrMemory) {
			t.Errorf("%v is not ErrMemory", err)
		}
	})
}

func TestARepositoryWithMoreFilesThanTheBudgetCanIndexIsRefused(t *testing.T) {
	f := setUpWith(t, source.Options{Budget: limit.NewMemory(8 << 20)}, files{"README": "text"})
	blob := f.Git("rev-parse", "main:README")
	var listing strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&listing, "100644 blob %s\t%d\n", blob, i)
	}
	f.Git("branch", "wide", f.Git("commit-tree", "-m", "Widen", f.GitWithInput(listing.String(), "mktree")))
	f.expectError(f.request("path: ., targetRevision: wide"), "more files than 2 MiB can index")
	f.expect(f.request("path: ."), "")
}

func TestAnUnchangedIndexIsNotDownloadedAgain(t *testing.T) {
	f, charts := setUp(t, nil), serveCharts(t, "1.0.0")
	var downloads atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("ETag", `"1"`); r.Header.Get("If-None-Match") == `"1"` {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		downloads.Add(1)
		charts.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	for range 3 {
		f.expect(f.request("chart: db, targetRevision: ^1, repoURL: "+server.URL), "db-1.0.0")
	}
	if downloads.Load() != 2 {
		t.Errorf("the index and the chart took %d downloads", downloads.Load())
	}
}
