package source_test

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	helm "helm.sh/helm/v4/pkg/registry"
)

// chartRepository serves versions of the chart db.
type chartRepository struct {
	url     string
	mu      sync.Mutex
	entries []string
	served  map[string][]byte
}

func serveCharts(t *testing.T, versions ...string) *chartRepository {
	c := &chartRepository{served: map[string][]byte{}}
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	c.url = server.URL
	for _, version := range versions {
		c.publish(version, packagedChart(t, version))
	}
	return c
}

func (c *chartRepository) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.URL.Path == "/index.yaml" {
		_, _ = fmt.Fprintf(w, `{"apiVersion": "v1", "entries": {"db": [%s]}}`, strings.Join(c.entries, ","))
	}
	_, _ = w.Write(c.served[r.URL.Path])
}

func (c *chartRepository) list(version, url string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entries = append(c.entries, fmt.Sprintf(`{"name": "db", "version": %q, "urls": [%q]}`, version, url))
}

func (c *chartRepository) publish(version string, archive []byte) {
	c.list(version, version+".tgz")
	c.mu.Lock()
	defer c.mu.Unlock()
	c.served["/"+version+".tgz"] = archive
}

func TestExactlyTheDeclaredVersionRunsAndIsReported(t *testing.T) {
	f, charts := setUp(t, nil), serveCharts(t, "5.0.0+aaa", "5.0.0+zzz", "v1.2.3", "1.2.4")
	charts.publish("3.0.0", packagedChart(t, "3.0.1"))
	at := "chart: db, repoURL: " + charts.url + ", targetRevision: "
	f.expect(f.request(at+"5.0.0+aaa"), "db-5.0.0+aaa")
	f.expect(f.request(at+"1.2.3"), "db-v1.2.3")
	if result := f.expect(f.request(at+"'1.2'"), "db-1.2.4"); result.Revisions[0] != "1.2.4" {
		t.Errorf("it is reported as %s", result.Revisions[0])
	}
	f.expectError(f.request(at+"3.0.0"), `its Chart.yaml says "3.0.1"`)
	f.expectError(f.request(at+"5.0.0"), "none of the 5 versions")
	f.expectError(f.request(at+"5.0.0+new"), "none of the 5 versions")
	charts.publish("5.0.0+new", packagedChart(t, "5.0.0+new"))
	f.expect(f.request(at+"5.0.0+new"), "db-5.0.0+new")
}

func TestDependenciesAtEveryDepthAreTheDeclaredOnesOrAnError(t *testing.T) {
	charts := serveCharts(t, "1.0.0", "1.1.0", "5.0.0+aaa", "5.0.0+zzz")
	content := files{}
	add := func(folder, version, dependencies string) {
		name := folder[strings.LastIndex(folder, "/")+1:]
		content[folder+"/Chart.yaml"] = fmt.Sprintf("{apiVersion: v2, name: %s, version: %s, dependencies: [%s]}", name, version, strings.ReplaceAll(dependencies, "URL", charts.url))
		content[folder+"/templates/cm.yaml"] = configMap("{{ .Chart.Name }}-{{ .Chart.Version }}")
	}
	add("shop", "1.0.0", "{name: backend, version: 1.0.0, repository: 'file://../parts/backend'}")
	add("parts/backend", "1.0.0", "{name: queue, version: 1.0.0, repository: 'file://../queue'}, {name: absent, version: 1.0.0, condition: absent.enabled}")
	content["parts/backend/values.yaml"] = "absent: {enabled: false}"
	add("parts/queue", "1.0.0", "{name: db, version: ~1.0, repository: 'URL'}")
	add("stale", "1.0.0", "{name: db, version: 1.1.0, repository: 'URL', alias: main, condition: main.enabled}")
	add("stale/charts/db", "1.0.0", "")
	add("build", "1.0.0", "{name: db, version: 5.0.0+zzz, repository: 'URL'}")
	add("build/charts/db", "5.0.0+aaa", "")
	add("both", "1.0.0", "{name: db, version: 1.0.0, alias: old}, {name: db, version: ^1.1, repository: 'URL', alias: new}")
	add("both/charts/db", "1.0.0", "")
	add("overlap", "1.0.0", "{name: db, version: 1.0.0, repository: 'URL', alias: old}, {name: db, version: ^1, repository: 'URL', alias: new}")
	add("circle", "1.0.0", "{name: circle, version: 1.0.0, repository: 'file://.'}")
	f := setUp(t, content)

	f.expect(f.request("path: shop"), "db-1.0.0 queue-1.0.0 backend-1.0.0 shop-1.0.0")
	f.expectError(f.request("path: shop, helm: {values: 'backend: {absent: {enabled: true}}'}"), "dependency backend", "dependency absent", "names no repository")
	f.expectError(f.request("path: stale"), "has version 1.0.0, not 1.1.0")
	f.expect(f.request("path: stale, helm: {values: 'main: {enabled: false}'}"), "stale-1.0.0")
	f.expectError(f.request("path: build"), "has version 5.0.0+aaa, not 5.0.0+zzz")
	f.expect(f.request("path: both"), "db-1.1.0 old-1.0.0 both-1.0.0")
	f.expect(f.request("path: overlap"), "db-1.1.0 db-1.0.0 overlap-1.0.0")
	f.expectError(f.request("path: circle"), "in a circle")

	charts.publish("1.0.1", packagedChart(t, "1.0.1"))
	f.expect(f.request("path: shop"), "db-1.0.1 queue-1.0.0 backend-1.0.0 shop-1.0.0")
}

func TestAnIndexMayListChartsInARegistry(t *testing.T) {
	backend := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("credentials went to the registry")
		}
		backend.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	host := server.Listener.Addr().String()
	client, err := helm.NewClient(helm.ClientOptPlainHTTP(), helm.ClientOptCredentialsFile(t.TempDir()+"/none"))
	if err != nil {
		t.Fatal(err)
	}
	pushed, err := client.Push(packagedChart(t, "1.0.0+b7"), host+"/charts/db:1.0.0+b7")
	if err != nil {
		t.Fatal(err)
	}
	for _, reference := range []string{":1.0.0_b7", "", "@" + pushed.Manifest.Digest} {
		t.Run(reference, func(t *testing.T) {
			f, charts := setUp(t, nil), serveCharts(t)
			f.addSecret("repository", map[string]string{"url": charts.url, "type": "helm", "username": "u", "password": "hunter2"})
			f.addSecret("repo-creds", map[string]string{"url": host, "type": "helm", "enableOCI": "true", "insecureOCIForceHttp": "true"})
			charts.list("1.0.0+b7", "oci://"+host+"/charts/db"+reference)
			f.expect(f.request("chart: db, targetRevision: ^1, repoURL: "+charts.url), "db-1.0.0+b7")
		})
	}
}
