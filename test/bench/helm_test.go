package bench

import (
	"encoding/json"
	"flag"
	"fmt"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/apptest"
	"github.com/flotilla-dev/flotilla/test/testbed/argocd"
)

var chartCount = flag.Int("charts", 2000, "Applications of BenchmarkHelm")

const rolloutTemplate = `apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      containers:
      - name: web
        image: {{ .Values.image | quote }}
  strategy:
    canary:
      steps:
      {{- range .Values.weights }}
      - setWeight: {{ . }}
      {{- end }}
`

func chartOf(i int) apptest.Files {
	return apptest.Files{
		appName(i) + "/Chart.yaml":             fmt.Sprintf("{apiVersion: v2, name: %s, version: 1.0.0}", appName(i)),
		appName(i) + "/values.yaml":            `{replicas: 10, image: "web:1", weights: [20, 40, 60, 80]}`,
		appName(i) + "/templates/rollout.yaml": rolloutTemplate,
	}
}

// BenchmarkHelm creates Applications that each deploy a Rollout from a chart of their own, to the subject's own
// cluster and two others, and waits until all are Synced. Nothing serves the Rollouts, since Argo CD would not.
func BenchmarkHelm(b *testing.B) {
	load := func(b *testing.B, start contender) {
		beds := []*testbed.Bed{newCluster(b), newCluster(b), newCluster(b)}
		repo, servers := newMonorepo(b, beds[0], *chartCount, chartOf), []string{v1alpha1.InClusterServer}
		for i, remote := range beds[1:] {
			remote.Apply(b, "", "{apiVersion: v1, kind: Namespace, metadata: {name: "+repo.Namespace+"}}")
			beds[0].Apply(b, apptest.ControlNamespace, destinationSecret(b, fmt.Sprint("remote-", i), remote))
			servers = append(servers, remote.Config.Host)
		}
		watches := func() float64 { return scrapeServer(b, beds[1]).Sum("apiserver_longrunning_requests", "verb", "WATCH") }
		before := watches()
		m := newMeter(b, "helm", *chartCount, start(b, beds[0]), beds...)
		repo.reportGit(m, func() { repo.sync(servers...) })
		m.report("Watches on a remote destination", watches()-before)
	}
	b.Run("flotilla", func(b *testing.B) { load(b, fleetOf(1, "--controllers=application")) })
	b.Run("original", func(b *testing.B) {
		argocd.Need(b)
		load(b, argoCD())
	})
}

func destinationSecret(b *testing.B, name string, remote *testbed.Bed) string {
	path, err := remote.KubeconfigFor("deployer", testbed.Admins)
	testbed.Must(b, err)
	user, err := clientcmd.BuildConfigFromFlags("", path)
	testbed.Must(b, err)
	config, err := json.Marshal(map[string]map[string][]byte{"tlsClientConfig": {"caData": user.CAData, "certData": user.CertData, "keyData": user.KeyData}})
	testbed.Must(b, err)
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {%s: cluster}}, stringData: {name: %[1]s, server: %[3]q, config: %q}}`,
		name, v1alpha1.LabelSecretType, user.Host, config)
}
