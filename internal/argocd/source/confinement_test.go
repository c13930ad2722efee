package source_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
	"github.com/flotilla-dev/flotilla/test/testbed/gittest"
)

func TestARepositoryCannotReadTheReplicasFiles(t *testing.T) {
	private := t.TempDir()
	file := filepath.Join(private, "private.yaml")
	if err := os.WriteFile(file, []byte(configMap("hunter2")), 0o600); err != nil {
		t.Fatal(err)
	}
	climb, outside := strings.Repeat("../", 20)+file[1:], "outside the repository"
	depend := func(url string) string {
		return chartFile + "dependencies: [{name: x, version: 1.0.0, repository: '" + url + "'}]"
	}
	f := setUp(t, files{
		"absolute/a.yaml": gittest.Link(file), "relative/a.yaml": gittest.Link(climb), "folder": gittest.Link(private),
		"loop/a.yaml": gittest.Link("b.yaml"), "loop/b.yaml": gittest.Link("a.yaml"),
		"import/a.jsonnet": "importstr '" + file + "'", "climb/a.jsonnet": "importstr '" + climb + "'", "library/a.jsonnet": "importstr 'private.yaml'",
		"resource/kustomization.yaml":  "resources: [" + climb + "]",
		"generator/kustomization.yaml": "configMapGenerator: [{name: a, files: [" + file + "]}]",
		"clone/kustomization.yaml":     "resources: ['file://" + private + "']",
		"plugin/kustomization.yaml":    "generators: [g.yaml]",
		"plugin/g.yaml":                "{apiVersion: x/v1, kind: G, metadata: {name: g, annotations: {config.kubernetes.io/function: 'exec: {path: ./none}'}}}",
		"chart/Chart.yaml":             chartFile,
		"linked/Chart.yaml":            chartFile, "linked/templates/a.yaml": gittest.Link(file),
		"cycle/Chart.yaml": chartFile, "cycle/again": gittest.Link("."),
		"env/Chart.yaml": chartFile, "env/templates/a.yaml": `{{ env "HOME" }}`,
		"schema/Chart.yaml": chartFile, "schema/values.schema.json": `{"$ref": "file://` + file + `"}`,
		"dependency/Chart.yaml": depend("file://" + private),
		"parent/Chart.yaml":     depend("file://" + filepath.Dir(climb)),
	})
	f.settings.Config = map[string]string{"kustomize.buildOptions": "--load-restrictor LoadRestrictionsNone --enable-alpha-plugins --enable-exec"}
	for at, want := range map[string]string{
		"absolute": outside, "relative": outside, "folder": outside, "loop": "more than 10 links",
		"import": outside, "climb": outside, "resource": outside, "generator": outside, "clone": outside,
		"linked": outside, "dependency": outside, "parent": outside, "cycle": "more than 10 links",
		"plugin": "external plugins disabled", "env": `"env" not defined`, "schema": "only to http and https",
		"library, directory: {jsonnet: {libs: [" + private + "]}}":        "does not exist",
		"chart, helm: {valueFiles: [" + climb + "]}":                      outside,
		"chart, helm: {valueFiles: [" + file + "]}":                       "does not exist",
		"chart, helm: {valueFiles: ['file://" + file + "']}":              "file:// URLs are not allowed",
		"chart, helm: {fileParameters: [{name: a, path: " + climb + "}]}": outside,
	} {
		f.expectError(f.request("path: "+at), want)
	}
}

func TestARepositoryCannotReadTheReplicasEnvironment(t *testing.T) {
	f := setUp(t, files{"Chart.yaml": chartFile, "templates/a.yaml": configMap("a{{ .Values.path }}")})
	f.expect(f.request("path: ., helm: {parameters: [{name: path, value: $PATH}]}"), "a")
}

func TestURLsInARepositoryMustBePermitted(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Error("requested", r.URL) }))
	t.Cleanup(server.Close)
	f := setUp(t, files{
		"file/kustomization.yaml": "resources: ['" + server.URL + "/a.yaml']",
		"base/kustomization.yaml": "resources: ['" + server.URL + "/a.git//b']",
		"chart/Chart.yaml":        chartFile,
		"schema/Chart.yaml":       chartFile, "schema/values.schema.json": `{"$ref": "` + server.URL + `"}`,
		"dependency/Chart.yaml": chartFile + "dependencies: [{name: x, version: 1.0.0, repository: '" + server.URL + "'}]",
	})
	for _, at := range []string{"file", "base", "schema", "dependency", "chart, helm: {valueFiles: ['" + server.URL + "'], ignoreMissingValueFiles: true}"} {
		request := f.request("path: " + at)
		request.Permitted = func(url string) bool { return url == f.URL }
		f.expectError(request, "is not among the sourceRepos of project default")
	}
}

const endless = "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}"

func TestAnEndlessTemplateIsEndedAndNotRunAgain(t *testing.T) {
	f := setUpWith(t, source.Options{Timeout: 300 * time.Millisecond}, files{"app/Chart.yaml": chartFile, "app/templates/a.yaml": endless})
	for range 2 {
		bounded.Run(t, func() { f.expectError(f.request("path: app"), "Helm in app", "took more than 300ms") })
	}
	if f.renders() != 1 {
		t.Errorf("%d renders", f.renders())
	}
}

func TestAGreedyTemplateFailsOnlyItsOwnSource(t *testing.T) {
	f := setUpWith(t, source.Options{Workers: 1, MemoryMiB: 128}, files{
		"greedy/Chart.yaml": chartFile, "greedy/templates/a.yaml": `{{ range until 500 }}{{ repeat 1000000 "x" }}{{ end }}`,
		"modest/Chart.yaml": chartFile, "modest/templates/a.yaml": configMap("a"),
	})
	bounded.Run(t, func() { f.expectError(f.request("path: greedy"), "more than 128 MiB of memory") })
	f.expect(f.request("path: modest"), "a")
}

func TestOneRepositoryCannotTakeAllWorkers(t *testing.T) {
	f := setUpWith(t, source.Options{Workers: 2, Timeout: time.Hour}, files{"Chart.yaml": chartFile, "templates/a.yaml": endless})
	for _, app := range []string{"a", "b", "c"} {
		request := f.request("path: .")
		request.App, request.Wake = app, func() {}
		f.expectError(request, source.ErrPending.Error())
	}
	other := gittest.New(t)
	other.Commit(files{"Chart.yaml": chartFile, "templates/a.yaml": configMap("a")})
	f.expect(f.request("path: ., repoURL: "+other.URL), "a")
}
