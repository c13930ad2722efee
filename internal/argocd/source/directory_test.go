package source_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/internal/argocd/source"
	"github.com/flotilla-dev/flotilla/test/testbed/gittest"
)

func TestDirectories(t *testing.T) {
	f := setUp(t, files{
		"app/a.yaml":         "\ufeff" + strings.ReplaceAll("---\n"+configMap("a")+"---\n---\n"+configMap("b"), "\n", "\r\n"),
		"app/c.json":         `{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "c"}}]}`,
		"app/d.yml":          gittest.Link("../shared/d.txt"),
		"app/dangling.yaml":  gittest.Link("gone"),
		"app/e.txt":          configMap("e"),
		"app/skipped.yaml":   "# +argocd:skip-file-rendering\n" + configMap("skipped"),
		"app/values.yaml":    "replicas: 3\n",
		"app/package.json":   `{"name": "unrelated"}`,
		"app/sub/f.yaml":     configMap("f"),
		"shared/d.txt":       configMap("d"),
		"linked":             gittest.Link("app/sub"),
		"large/a.yaml":       configMap("large") + "# " + strings.Repeat("x", 1<<20),
		"empty/README.md":    "Nothing yet.",
		"chart/Chart.yaml":   chartFile,
		"chart/templates/cm": configMap("from-chart"),
	})
	for at, want := range map[string]string{
		"path: app": "a b c d",
		"path: ./app/, directory: {recurse: true}":                                        "a b c d f",
		"path: app, directory: {recurse: true, include: '*.yaml', exclude: '{a.yaml,x}'}": "f",
		"path: app, directory: {disableExtensionFilter: true, include: '*.txt'}":          "e",
		"path: linked": "f", "path: large": "large", "path: empty": "",
		"path: chart, directory: {recurse: false}": "from-chart",
	} {
		f.expect(f.request(at), want)
	}
}

func TestBrokenFilesAreNamedAndNothingIsReturned(t *testing.T) {
	f := setUp(t, files{
		"good/a.yaml":                  configMap("a"),
		"syntax/a.yaml":                configMap("a"),
		"syntax/b.yaml":                configMap("b") + "data:\n  password: hunter2\n   user: x\n",
		"no-kind/a.yaml":               "apiVersion: v1\nmetadata:\n  name: a\n",
		"no-name/a.yaml":               "apiVersion: v1\nkind: Secret\n",
		"conflict/a.yaml":              "<<<<<<< ours\n" + configMap("a") + "=======\n" + configMap("b") + ">>>>>>> theirs\n",
		"json/a.json":                  `{"kind": "Secret", "data": "hunter2`,
		"huge/a.yaml":                  "# " + strings.Repeat("x", 11<<20),
		"code/a.jsonnet":               "{\n  password: 'hunter2' 1,\n}",
		"override/.argocd-source.yaml": "helm: {relaseName: x}",
	})
	for folder, want := range map[string][]string{
		"syntax":      {"source 2 of 2", "syntax/b.yaml: line 7"},
		"no-kind":     {"no-kind/a.yaml", "has no kind"},
		"no-name":     {"no-name/a.yaml", "metadata.name"},
		"conflict":    {"conflict/a.yaml: line"},
		"json":        {"json/a.json"},
		"huge":        {"huge/a.yaml", "larger than 10 MiB"},
		"code":        {"code/a.jsonnet:2"},
		"override":    {"override/.argocd-source.yaml", "relaseName"},
		"absent":      {"path absent", "does not exist"},
		"good/a.yaml": {"not a folder"},
	} {
		f.expectError(f.request("path: good", "path: "+folder), want...)
	}
}

func TestWhatIsUnsupportedIsRefusedByName(t *testing.T) {
	f := setUp(t, files{"a.yaml": configMap("a"), "charts/kustomization.yaml": "helmCharts: [{name: web}]"})
	for at, want := range map[string]string{
		"path: ., plugin: {}":                                         "plugin is not supported",
		"path: ., kustomize: {version: v3}":                           "kustomize.version",
		"path: ., helm: {version: v2}":                                "helm.version",
		"path: ., helm: {skipCrds: true}, directory: {recurse: true}": "only one of",
		"path: ., ref: 'a b'":                                         "may hold only",
		"chart: web, ref: a":                                          "together with chart",
		"targetRevision: main":                                        "path or chart is required",
		"path: ../x":                                                  "outside the repository",
		"path: /x":                                                    "outside the repository",
		"path: ., repoURL: 'file://" + f.Dir + "'":                    "only http, https, ssh and oci",
		"path: ., repoURL: " + f.Dir:                                  "only http, https, ssh and oci",
	} {
		if err := f.errorOf(f.request(at), want); !errors.Is(err, source.ErrInvalid) {
			t.Errorf("%v is not ErrInvalid", err)
		}
	}
	f.expectError(f.request("path: charts"), "helmCharts is not supported")
	f.expectError(f.request("path: ., directory: {exclude: '*a{'}"), "directory.exclude: malformed pattern")

	listing := f.Git("ls-tree", "main") + "\n160000 commit " + strings.Repeat("1", 40) + "\tvendor\n"
	f.Git("branch", "with-submodule", f.Git("commit-tree", "-m", "Add", f.GitWithInput(listing, "mktree")))
	f.expect(f.request("path: ., targetRevision: with-submodule"), "a")
	f.expectError(f.request("path: ., targetRevision: with-submodule, directory: {recurse: true, include: a.yaml}"), "vendor", "submodules are not supported")

	f.addSecret("repository", map[string]string{"url": f.URL, "enableLfs": "true"})
	f.expectError(f.request("path: ."), "enableLfs is not supported")
}

func TestJsonnet(t *testing.T) {
	f := setUp(t, files{
		"app/main.jsonnet": "\ufeff" + `local cm = import 'cm.libsonnet';
			function(count) [cm(std.extVar('prefix') + i) for i in std.range(1, count)] + [cm(importstr 'name.txt')]`,
		"app/name.txt":        "text",
		"app/plain.yaml":      configMap("plain"),
		"vendor/cm.libsonnet": `function(name) {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: name}}`,
	})
	const options = "extVars: [{name: prefix, value: '${ARGOCD_APP_NAME}-'}], tlas: [{name: count, value: 1+1, code: true}]"
	f.expect(f.request("path: app, directory: {jsonnet: {libs: [vendor], "+options+"}}"), "shop-1 shop-2 text plain")
	f.expectError(f.request("path: app, directory: {jsonnet: {"+options+"}}"), "app/main.jsonnet", "cm.libsonnet")
}

func TestOnlyWhatARenderReadMakesItRunAgain(t *testing.T) {
	f := setUp(t, files{
		"app/Chart.yaml": chartFile, "app/.helmignore": "*.md", "app/templates/cm.yaml": configMap("'{{ .Values.name }}'"),
		"env/values.yaml": "name: a",
	})
	const plain = "path: app, helm: {valueFiles: [../env/values.yaml, ../env/extra.yaml], ignoreMissingValueFiles: true}"
	const stamped = "path: app, helm: {parameters: [{name: name, value: $ARGOCD_APP_REVISION, forceString: true}]}"
	before := 0
	step := func(request source.Request, want string, renders int) {
		t.Helper()
		f.expect(request, want)
		if got := f.renders() - before; got != renders {
			t.Errorf("%d renders, want %d", got, renders)
		}
		before = f.renders()
	}
	step(f.request(plain), "a", 1)
	step(f.request(plain), "a", 0)
	f.Commit(files{"other/cm.yaml": configMap("other"), "env/unused.yaml": "name: x"})
	step(f.request(plain), "a", 0)
	f.Commit(files{"env/values.yaml": "name: b"})
	step(f.request(plain), "b", 1)
	f.Commit(files{"env/extra.yaml": "name: c"})
	step(f.request(plain), "c", 1)
	commit := f.Commit(files{"app/.argocd-source-shop.yaml": "helm: {values: 'name: d'}"})
	step(f.request(plain), "d", 1)

	hard := f.request(plain)
	hard.Hard = true
	step(hard, "d", 1)
	step(hard, "d", 0)
	upgraded := f.request(plain)
	upgraded.Cluster = nil
	step(upgraded, "d", 1)

	step(f.request(stamped), commit, 1)
	commit = f.Commit(files{"other/cm.yaml": ""})
	step(f.request(stamped), commit, 1)
}
