package monitoring

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/metrics"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/apptest"
)

// startServer answers /ok, and nothing else. It stands for a chat, and for a Redis and repositories that fail.
func startServer(t *testing.T) (address string) {
	routes := http.NewServeMux()
	routes.HandleFunc("/ok", func(http.ResponseWriter, *http.Request) {})
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// everySeriesArgs turns on what some series need. Simulated pods fail if their image has the tag "fail".
func everySeriesArgs(server string) []string {
	return []string{
		"--metrics-application-labels=team", "--metrics-application-conditions=InvalidSpecError", "--argocd-redis=" + server,
		"--executor-image=flotilla:fail", "--rollout-failure-limit=1",
	}
}

// checkDefinitions requires that the fleet exports every series that is defined, as it is defined, and no other.
func checkDefinitions(t *testing.T, bed *testbed.Bed, server string) {
	causeRareSeries(t, bed, server)
	defined := metrics.All()
	chosen := defined[metrics.AppLabels]
	chosen.Labels = append(chosen.Labels, "label_team")
	defined[metrics.AppLabels] = chosen

	unseen := maps.Clone(defined)
	testbed.Eventually(t, "every series to be exported", func() error {
		for _, replica := range bed.Fleet.Live() {
			for name, family := range scrape(t, replica) {
				if strings.HasPrefix(name, "go_") || strings.HasPrefix(name, "process_") {
					continue
				}
				testbed.Must(t, compare(family, defined[metrics.Series(name)]))
				delete(unseen, metrics.Series(name))
			}
		}
		if len(unseen) > 0 {
			return fmt.Errorf("no replica has %v", slices.Sorted(maps.Keys(unseen)))
		}
		return nil
	})
}

func scrape(t *testing.T, replica *testbed.Replica) map[string]*dto.MetricFamily {
	response, err := http.Get("http://" + replica.Address + "/metrics")
	testbed.Must(t, err)
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(response.Body)
	testbed.Must(t, err)
	return families
}

func compare(family *dto.MetricFamily, d metrics.Definition) error {
	if d.Name == "" {
		return errors.New(family.GetName() + " is exported, but not defined")
	}
	const format = "%s (%s) with the labels %v and the buckets %v"
	want := fmt.Sprintf(format, d.Type, d.Help, slices.Sorted(slices.Values(d.Labels)), d.Buckets)
	for _, sample := range family.Metric {
		var labels []string
		for _, pair := range sample.Label {
			labels = append(labels, pair.GetName())
		}
		var buckets []float64
		for _, bucket := range sample.GetHistogram().GetBucket() {
			if !math.IsInf(bucket.GetUpperBound(), 1) {
				buckets = append(buckets, bucket.GetUpperBound())
			}
		}
		if got := fmt.Sprintf(format, strings.ToLower(family.GetType().String()), family.GetHelp(), labels, buckets); got != want {
			return fmt.Errorf("%s is exported as a %s, but defined as a %s", d.Name, got, want)
		}
	}
	return nil
}

// causeRareSeries adds to work what no panel shows: mostly, failures.
func causeRareSeries(t *testing.T, bed *testbed.Bed, server string) {
	manifests, err := os.ReadFile("testdata/rare.yaml")
	testbed.Must(t, err)
	ns := bed.Namespace(t)
	bed.Apply(t, ns, strings.NewReplacer("SERVER", server, "FLEET", bed.Fleet.Namespace).Replace(string(manifests)))

	app := apptest.New(t, bed)
	app.Repo.Commit(apptest.Files{"a.yaml": apptest.ConfigMap("a", "1")})
	for name, source := range map[string]string{
		"ls-remote":        "repoURL: 'http://SERVER/repo.git'",
		"fetch":            "targetRevision: " + strings.Repeat("a", 40),
		"get-tags":         "repoURL: 'oci://SERVER/shop', targetRevision: 1.x",
		"resolve-revision": "repoURL: 'oci://SERVER/shop', targetRevision: latest",
		"extract":          "repoURL: 'oci://SERVER/shop', targetRevision: 'sha256:" + strings.Repeat("a", 64) + "'",
	} {
		app.Name = name
		app.Create("spec: {source: {" + strings.ReplaceAll(source, "SERVER", server) + "}}")
	}

	// Only a Composition that has had a synthesis takes part in a rollout, and no pod here can deliver one.
	composition := &enov1.Composition{ObjectMeta: metav1.ObjectMeta{Namespace: ns, Name: "failing"}}
	testbed.Must(t, bed.Client.Status().Patch(t.Context(), composition, client.RawPatch(types.MergePatchType,
		[]byte(`{"status": {"currentSynthesis": {"uuid": "earlier", "observedCompositionGeneration": 1, "synthesized": "2020-01-01T00:00:00Z"}}}`))))
	bed.Apply(t, ns, `{apiVersion: eno.azure.io/v1, kind: Synthesizer, metadata: {name: failing}, spec: {image: "synthesizer:1"}}`)
}
