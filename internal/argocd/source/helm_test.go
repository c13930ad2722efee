package source_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/flotilla-dev/flotilla/test/testbed/gittest"
)

func TestHelmRendersAsTheRealOne(t *testing.T) {
	content := files{
		"app/Chart.yaml": chartFile + `dependencies:
- {name: cache, version: 1.0.0, condition: cache.enabled}
- {name: db, version: ^2, repository: "file://../db", alias: main}
- {name: db, version: ^2, repository: "file://../db", alias: spare, tags: [spare]}`,
		"app/values.yaml":         "\ufeffa: chart\r\nb: chart\r\nc: chart\r\nd: chart\r\ngone: chart\r\nbig: 10000000\r\nglobal: {zone: eu}\r\ntags: {spare: false}\r\n",
		"app/values.schema.json":  `{"properties": {"a": {"type": "string", "pattern": "^[a-z]+$"}}}`,
		"app/.helmignore":         "*.bak\r\n",
		"app/files/kept.txt":      "one\r\ntwo\r\n",
		"app/files/old.bak":       "ignored",
		"app/crds/crd.yaml":       "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: crd}}",
		"app/templates/NOTES.txt": "Thank you: for: installing",
		"app/templates/_name.tpl": `{{ define "name" }}{{ .Release.Name }}-{{ .Release.Namespace }}{{ end }}`,
		"app/templates/hook.yaml": configMap("hook") + "  annotations: {helm.sh/hook: pre-install}\n---\n" + configMap("test") + "  annotations: {helm.sh/hook: test}",
		"app/templates/cm.yaml": configMap(`{{ include "name" . }}`) + `data:
  values: {{ toJson .Values | quote }}
  big: {{ .Values.big | quote }}
  cluster: {{ .Capabilities.KubeVersion }} {{ .Capabilities.APIVersions.Has "example.com/v1" }} {{ lookup "v1" "Secret" "a" "b" | len }}
  files: {{ (.Files.Glob "files/*").AsSecrets | quote }}
  last: |+
    text

`,
		"app/charts/cache/Chart.yaml":        "{apiVersion: v2, name: cache, version: 1.0.0}",
		"app/charts/cache/templates/cm.yaml": configMap("cache") + "data:\n  kept: |+\n    text\n\n",
		"db/Chart.yaml":                      "{apiVersion: v2, name: db, version: 2.1.0}",
		"db/templates/cm.yaml":               configMap("{{ .Chart.Name }}-{{ .Values.global.zone }}"),
		"env/1.yaml":                         "b: first\nc: first\ngone: null",
		"env/more/2.yaml":                    "c: second\nd: second\n---\ncache: {enabled: false}",
		"env/key.txt":                        "a, b\n",
	}
	f := setUp(t, content)
	for _, c := range []struct{ options, arguments, names string }{
		{"", "shop -n prod --kube-version 1.34.2 -a example.com/v1 --include-crds", "crd cache main-eu shop-prod hook test"},
		{
			`releaseName: r, namespace: ns, kubeVersion: "1.30", apiVersions: [other/v1], skipCrds: true, skipTests: true,
			 valueFiles: ['/env/**/*.yaml'], values: "a: unused", valuesObject: {d: inline, tags: {spare: true}},
			 parameters: [{name: e, value: "x,y"}, {name: f, value: "{1,2}"}, {name: g, value: "1"}, {name: h, value: "1", forceString: true}, {name: i, value: $ARGOCD_APP_NAME$$}],
			 fileParameters: [{name: key, path: ../env/key.txt}]`,
			`r -n ns --kube-version 1.30 -a other/v1 --skip-tests -f env/1.yaml -f env/more/2.yaml --set d=inline,tags.spare=true \
			 --set 'e=x\,y,f={1,2},g=1,i=shop$' --set-string h=1 --set-file key=env/key.txt`,
			"main-eu spare-eu r-ns hook",
		},
	} {
		result := f.expect(f.request("path: app, helm: {"+c.options+"}"), c.names)
		compareWithTool(t, result.Objects, content, "helm", "helm dependency build app >&2; helm template "+c.arguments+" app")
	}
	f.expectError(f.request("path: app, helm: {values: 'a: hunter2'}"), "web/values.schema.json", "/a: it does not match")
	f.render(f.request("path: app, helm: {values: 'a: hunter2', skipSchemaValidation: true}"))
	f.expectError(f.request("path: app, helm: {valueFiles: [absent.yaml]}"), "app/absent.yaml", "does not exist")
	f.expectError(f.request("path: app, helm: {values: 'a: *hunter2'}"), "helm.values: line 1")
}

func TestHelmErrorsNameTheTemplate(t *testing.T) {
	f := setUp(t, files{
		"required/Chart.yaml": chartFile, "required/templates/a.yaml": `{{ required "set host" .Values.host }}`,
		"output/Chart.yaml": chartFile, "output/templates/a.yaml": configMap("a") + "data:\n  password: *hunter2",
		"values/Chart.yaml": chartFile, "values/values.yaml": "a: 1\npassword: {{ hunter2 }}",
		"newer/Chart.yaml":  chartFile + "kubeVersion: '>=2'",
		"absent/Chart.yaml": chartFile + "dependencies: [{name: db, version: 1.0.0}]",
	})
	f.expectError(f.request("path: required"), "templates/a.yaml:1", "set host")
	f.expectError(f.request("path: output"), "templates/a.yaml", "unknown anchor")
	f.expectError(f.request("path: values"), "values/values.yaml")
	f.expectError(f.request("path: newer"), "kubeVersion", "v1.34.2")
	f.expectError(f.request("path: absent"), "dependency db")
}

func TestSourcesLendTheirFilesByRef(t *testing.T) {
	f := setUp(t, files{"app/Chart.yaml": chartFile, "app/templates/cm.yaml": configMap("{{ .Values.name }}"), "plain/cm.yaml": configMap("plain")})
	values := gittest.New(t)
	sources := []string{"path: app, helm: {valueFiles: [$env/prod.yaml]}", "ref: env, repoURL: " + values.URL, "path: plain"}
	for _, name := range []string{"first", "second"} {
		commit := values.Commit(files{"prod.yaml": "name: " + name, "cm.yaml": configMap("unwanted")})
		result := f.expect(f.request(sources...), name+" plain")
		if result.Revisions[1] != commit || strings.Join(result.Types, ",") != "Helm,,Directory" {
			t.Errorf("got %v and %v", result.Revisions, result.Types)
		}
	}
	f.expectError(f.request(sources[0], sources[2]), "no source has the ref $env")
	f.expectError(f.request(sources[1], sources[1]), "used twice")
}

func archive(t *testing.T, content files) []byte {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	writer := tar.NewWriter(zipper)
	var errs []error
	for name, text := range content {
		errs = append(errs, writer.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text))}))
		_, err := writer.Write([]byte(text))
		errs = append(errs, err)
	}
	if err := errors.Join(append(errs, writer.Close(), zipper.Close())...); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

func packagedChart(t *testing.T, version string) []byte {
	return archive(t, files{
		"db/Chart.yaml": "{apiVersion: v2, name: db, version: " + version + "}", "db/small.yaml": "size: -small",
		"db/templates/cm.yaml": configMap("db-{{ .Chart.Version }}{{ .Values.size }}"),
	})
}

func TestChartRepository(t *testing.T) {
	served, index := map[string][]byte{}, "apiVersion: v1\nentries:\n  cache:\n  - {version: 9.0.0, urls: [db-1.0.0.tgz], digest: "+strings.Repeat("a", 64)+"}\n  db:\n"
	for _, version := range []string{"1.0.0", "1.1.0", "2.0.0-rc.1"} {
		packed := packagedChart(t, version)
		served["/charts/db-"+version+".tgz"] = packed
		index += fmt.Sprintf("  - name: db\n    version: %s\n    urls:\n    - db-%[1]s.tgz\n    digest: %x\n", version, sha256.Sum256(packed))
	}
	served["/charts/index.yaml"] = []byte(index + "generated: '2026-01-01T00:00:00Z'\n")
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		requirePassword(w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(served[r.URL.Path]) }))
	}))
	t.Cleanup(server.Close)
	url := server.URL + "/charts"
	depend := func(repository string) string {
		return chartFile + "dependencies: [{name: db, version: ^1, repository: '" + repository + "'}]"
	}
	content := files{
		"free/Chart.yaml": depend(url), "named/Chart.yaml": depend("@shared"),
		"locked/Chart.yaml": depend(url), "locked/Chart.lock": "dependencies: [{name: db, version: 1.0.0}]",
		"stale/Chart.yaml": depend(url), "stale/Chart.lock": "dependencies: [{name: db, version: 0.1.0}]",
	}
	f := setUp(t, content)
	f.addSecret("repository", map[string]string{"url": url, "name": "shared", "type": "helm", "username": "u", "password": "hunter2"})

	request := f.request("repoURL: " + url + ", chart: db, targetRevision: '*', helm: {valueFiles: [small.yaml]}")
	for _, app := range []string{"a", "b", "c"} {
		request.App = app
		if result := f.expect(request, "db-1.1.0-small"); result.Revisions[0] != "1.1.0" || requests.Load() != 2 {
			t.Errorf("revision %s after %d requests", result.Revisions[0], requests.Load())
		}
	}
	f.expect(f.request("repoURL: "+url+", chart: db, targetRevision: 2.0.0-rc.1"), "db-2.0.0-rc.1")
	f.expectError(f.request("repoURL: "+url+", chart: db, targetRevision: 3.0.0"), "none of the 3 versions of chart db")
	f.expectError(f.request("repoURL: "+url+", chart: cache, targetRevision: 9.0.0"), "does not have the digest")
	f.expect(f.request("path: named"), "db-1.1.0")
	f.expect(f.request("path: locked"), "db-1.0.0")
	f.expectError(f.request("path: stale"), "lock file does not match")
	compareWithTool(t, f.expect(f.request("path: free"), "db-1.1.0").Objects, content, "helm",
		"helm repo add r "+url+" --username u --password hunter2 >&2; helm dependency build free >&2; helm template free")
}

func TestRegistry(t *testing.T) {
	backend := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { requirePassword(w, r, backend) }))
	t.Cleanup(server.Close)
	host := strings.TrimPrefix(server.URL, "http://")
	push := func(reference, mediaType string, data []byte) string {
		target, err := remote.NewRepository(host + "/" + reference)
		if err != nil {
			t.Fatal(err)
		}
		target.PlainHTTP, target.Client = true, &auth.Client{Credential: auth.StaticCredential(host, auth.Credential{Username: "u", Password: "hunter2"})}
		layer, layerErr := oras.PushBytes(t.Context(), target, mediaType, data)
		pushed, packErr := oras.PackManifest(t.Context(), target, oras.PackManifestVersion1_0, "application/vnd.cncf.helm.config.v1+json", oras.PackManifestOptions{Layers: []ocispec.Descriptor{layer}})
		if err := errors.Join(layerErr, packErr, target.Tag(t.Context(), pushed, target.Reference.Reference)); err != nil {
			t.Fatal(err)
		}
		return pushed.Digest.String()
	}
	for _, version := range []string{"1.0.0", "1.1.0+b7"} {
		push("charts/db:"+strings.ReplaceAll(version, "+", "_"), "application/vnd.cncf.helm.chart.content.v1.tar+gzip", packagedChart(t, version))
	}
	f := setUp(t, files{"Chart.yaml": chartFile + "dependencies: [{name: db, version: ~1.0, repository: 'oci://" + host + "/charts'}]"})
	f.addSecret("repo-creds", map[string]string{"url": host, "enableOCI": "true", "insecureOCIForceHttp": "true", "username": "u", "password": "hunter2"})

	f.expect(f.request("repoURL: "+host+"/charts, chart: db, targetRevision: ^1"), "db-1.1.0+b7")
	f.expect(f.request("repoURL: 'oci://"+host+"/charts/db', path: ., targetRevision: 1.0.0"), "db-1.0.0")
	f.expect(f.request("path: ."), "db-1.0.0")
	f.expectError(f.request("repoURL: "+host+"/charts, chart: db, targetRevision: 3.0.0"), "not found")
	for _, name := range []string{"first", "second"} {
		digest := push("bundle:latest", ocispec.MediaTypeImageLayerGzip, archive(t, files{"./prod/cm.yaml": configMap(name)}))
		if result := f.expect(f.request("repoURL: 'oci://"+host+"/bundle', path: prod"), name); result.Revisions[0] != digest {
			t.Errorf("got revision %s, want %s", result.Revisions[0], digest)
		}
	}
	push("bundle:latest", ocispec.MediaTypeImageLayerGzip, archive(t, files{"../cm.yaml": configMap("a")}))
	f.expectError(f.request("repoURL: 'oci://"+host+"/bundle', path: ."), "outside the repository")
}

func TestAChartDoesNotTakeAnUndiscoveredKindForAbsent(t *testing.T) {
	for kind, fails := range map[string]bool{"down.example.com/v1/Thing": true, "down.example.com/v1": false, "up.example.com/v1/Thing": false} {
		t.Run(kind, func(t *testing.T) {
			f := setUp(t, files{
				"Chart.yaml": chartFile, "charts/sub/Chart.yaml": "{apiVersion: v2, name: sub, version: 1.0.0}",
				"charts/sub/templates/a.yaml": configMap("a") + `data: {has: '{{ .Capabilities.APIVersions.Has "` + kind + `" }}'}`,
			})
			request := f.request("path: .")
			request.Cluster = func(context.Context) (string, []string, error) {
				return "v1.34.2", []string{"down.example.com/v1", "down.example.com/v1/*", "up.example.com/v1"}, nil
			}
			if fails {
				f.expectError(request, "down.example.com/v1")
			} else {
				f.render(request)
			}
		})
	}
}
