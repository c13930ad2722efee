package application_test

import (
	"testing"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
)

const passwordChart = `
{{- define "found" }}{{ dig "data" "password" "none" (lookup "v1" "Secret" (index . 0).Release.Namespace (index . 1)) }}{{ end }}
apiVersion: v1
kind: Secret
metadata: {name: kept}
data: {password: {{ dig "data" "password" (randAlpha 16 | sha256sum | b64enc) (lookup "v1" "Secret" .Release.Namespace "kept") }}}
---
apiVersion: v1
kind: Secret
metadata: {name: random}
stringData: {password: {{ randAlpha 16 }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: seen, annotations: {at: '{{ now }}'}}
data:
  value: {{ include "found" (list . "foreign") }} {{ include "found" (list . "theirs") }} {{ len (lookup "v1" "Node" "" "") }} {{ .Values.release }}
  secrets: '{{ range (lookup "v1" "Secret" "" "").items }}{{ .metadata.name }} {{ end }}'
`

func TestAChartKeepsItsPasswordsAndSeesNoOtherSecret(t *testing.T) {
	const secrets = "v1 Secret"
	a := newApp(t)
	bed.Apply(t, a.Namespace, manifest(secrets, "foreign", "stringData: {password: hunter2}"))
	revision := a.Repo.Commit(files{
		"chart/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}", "chart/values.yaml": "release: one", "chart/templates/all.yaml": passwordChart,
		"other/all.yaml": manifest(secrets, "theirs", "stringData: {password: hunter2}"),
	})
	other := a.sibling("other")
	other.Create(automated, "spec: {source: {path: other}}")
	other.WaitSynced(revision)
	a.Create("spec: {source: {path: chart}, syncPolicy: {automated: {selfHeal: true}}}")
	a.waitFor("lookup to find the chart's Secrets", func() bool {
		return a.live(configMaps, "seen") != nil && a.field(configMaps, "seen", "data.secrets") == "kept random "
	})
	a.WaitSynced(revision)
	a.equal("what lookup found", a.Value("seen"), "none none 0 one")
	passwords := func() string {
		return a.field(secrets, "kept", "data.password") + a.field(secrets, "random", "data.password")
	}
	before, written := passwords(), len(a.did("patch"))

	a.Patch("metadata: {annotations: {" + v1alpha1.AnnotationRefresh + ": hard}}")
	refreshed := a.Wait("the hard refresh", func(app *v1alpha1.Application) bool { return app.Annotations[v1alpha1.AnnotationRefresh] == "" })
	a.equal("status after a new render", refreshed.Status.Sync.Status, v1alpha1.Synced)
	a.equal("writes", len(a.did("patch")), written)

	a.WaitSynced(a.Push(files{"chart/values.yaml": "release: two"}))
	a.equal("the upgraded chart", a.Value("seen"), "none none 0 two")
	a.equal("passwords", passwords(), before)
}
