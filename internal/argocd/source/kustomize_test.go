package source_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/flotilla-dev/flotilla/test/testbed/gittest"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: web, image: "web:1", envFrom: [{configMapRef: {name: settings}}]}
      - {name: proxy, image: "registry.example.com:5000/proxy:1"}
      - {name: logs, image: "logs:1"}
`

func TestKustomizeEditsAndBuildsAsTheRealOne(t *testing.T) {
	content := files{
		"base/kustomization.yaml": "\ufeffresources: [web.yaml]\r\nconfigMapGenerator: [{name: settings, envs: [env], files: [note.txt]}]\r\n",
		"base/web.yaml":           deployment, "base/env": "A=1\n", "base/note.txt": "one\r\ntwo\r\n",
		"extra/kustomization.yml": "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, resources: [cm.yaml]}",
		"extra/cm.yaml":           configMap("extra"),
		"prod/kustomization.yaml": `bases: [../base]
namePrefix: old-
commonLabels: {team: a}
images: [{name: web, newName: mirror/web, newTag: "2"}, {name: logs, newName: mirror/logs}]
patches:
- patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: web, args: ["on", "010"]}]}}}}'
`,
	}
	f := setUp(t, content)
	for _, c := range []struct{ options, edits, names string }{
		{"", "true", "old-settings-d4dgcc5fmg old-web"},
		{
			`namePrefix: new-, nameSuffix: -x, namespace: shop, images: ["web=*:3", "logs:4", "registry.example.com:5000/proxy=other@sha256:ab"],
			 replicas: [{name: web, count: "3"}], commonLabels: {team: $ARGOCD_APP_NAME}, forceCommonLabels: true,
			 commonAnnotations: {at: $ARGOCD_APP_NAME}, components: [../extra, ../absent], ignoreMissingComponents: true,
			 patches: [{target: {kind: Deployment}, patch: '[{"op": "add", "path": "/spec/paused", "value": true}]'}]`,
			`kustomize edit set nameprefix new-; kustomize edit set namesuffix -- -x; kustomize edit set namespace shop
			 kustomize edit set image 'web=*:3' logs:4 registry.example.com:5000/proxy=other@sha256:ab; kustomize edit set replicas web=3
			 kustomize edit add label --force team:shop; kustomize edit add annotation 'at:$ARGOCD_APP_NAME'; kustomize edit add component ../extra
			 kustomize edit add patch --kind Deployment --patch '[{"op": "add", "path": "/spec/paused", "value": true}]'`,
			"new-extra-x new-settings-x-d4dgcc5fmg new-web-x",
		},
		{
			"commonLabels: {tier: web}, labelWithoutSelector: true, labelIncludeTemplates: true, commonAnnotations: {at: $ARGOCD_APP_NAME}, commonAnnotationsEnvsubst: true",
			"kustomize edit add label --without-selector --include-templates tier:web; kustomize edit add annotation at:shop",
			"old-settings-d4dgcc5fmg old-web",
		},
	} {
		result := f.expect(f.request("path: prod, kustomize: {"+c.options+"}"), c.names)
		compareWithTool(t, result.Objects, content, "kustomize", "cd prod; "+c.edits+"; kustomize build")
	}
	f.expectError(f.request("path: prod, kustomize: {commonLabels: {team: b}}"), "prod/kustomization.yaml", "forceCommonLabels")
}

func TestKustomizeRemotes(t *testing.T) {
	library := gittest.New(t)
	library.Git("tag", "v1", library.Commit(files{
		"base/kustomization.yaml": "resources: [../common]", "common/kustomization.yaml": "resources: [cm.yaml]", "common/cm.yaml": configMap("old"),
	}))
	library.Commit(files{"common/cm.yaml": configMap("new")})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, configMap("file")) }))
	t.Cleanup(server.Close)
	content := files{"apps/web/kustomization.yaml": fmt.Sprintf("resources: ['%s//base?ref=v1', '%[1]s/common', '%s/cm.yaml']", library.URL, server.URL)}
	f := setUp(t, content)
	compareWithTool(t, f.expect(f.request("path: apps/web"), "file new old").Objects, content, "kustomize", "kustomize build apps/web")

	library.Commit(files{"common/cm.yaml": configMap("newer")})
	request := f.request("path: apps/web")
	pinned := request
	pinned.Since = time.Time{}
	f.expect(pinned, "file new old")
	f.expect(request, "file newer old")
	request.Permitted = func(url string) bool { return url != library.URL }
	f.expectError(request, "not among the sourceRepos")
}

func TestKustomizeErrorsNameTheFileAndNoSecret(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: hunter2}}"
	f := setUp(t, files{
		"missing/kustomization.yaml": "resources: [absent.yaml]",
		"typo/kustomization.yaml":    "resourcse: []",
		"literal/kustomization.yaml": "secretGenerator: [{name: s, literals: [a=hunter2, hunter2]}]",
		"unnamed/kustomization.yaml": "resources: [s.yaml]", "unnamed/s.yaml": "{apiVersion: v1, kind: Secret, stringData: {password: hunter2}}",
		"patch/kustomization.yaml":  "patches: [{patch: '" + secret + "'}]",
		"broken/kustomization.yaml": "patches: [{patch: 'password: hunter2'}]",
		"twice/kustomization.yaml":  "resources: [a.yaml, b.yaml]", "twice/a.yaml": secret, "twice/b.yaml": secret,
		"above/kustomization.yaml": "resources: [../twice/a.yaml]",
	})
	for folder, want := range map[string]string{
		"missing": "absent.yaml", "typo": "resourcse", "literal": "literal source", "unnamed": "s.yaml",
		"patch": "Secret", "broken": "patch", "twice": "b.yaml", "above": "is not in or below",
	} {
		f.expectError(f.request("path: "+folder), "Kustomize in "+folder, want)
	}
}
