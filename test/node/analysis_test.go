package node

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/hack/image"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/node"
)

const prometheusAddress = node.Address + ":9090"

const analysedRollout = `
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: success-rate}
spec:
  args: [{name: hash}]
  metrics:
  - name: success-rate
    count: 8
    interval: 2s
    failureLimit: 6
    successCondition: result[0] >= 0.95
    provider:
      prometheus:
        address: http://` + prometheusAddress + `
        query: |
          sum(rate(requests_total{hash="{{args.hash}}",code="200"}[10s])) / sum(rate(requests_total{hash="{{args.hash}}"}[10s]))
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: web, image: "measured:%s", readinessProbe: {periodSeconds: 1, httpGet: {port: 8080, path: /cgi-bin/metrics}}}
  strategy:
    canary:
      steps:
      - setWeight: 50
      - analysis:
          templates: [{templateName: success-rate}]
          args: [{name: hash, valueFrom: {podTemplateHashValue: Latest}}]
`

// requestCounters reports one good request a second, and a number of failed ones.
const requestCounters = `#!/bin/sh
now=$(date +%%s)
printf 'Content-Type: text/plain; version=0.0.4\r\n\r\n'
echo "requests_total{code=\"200\"} $now"
echo "requests_total{code=\"500\"} $((now * %d))"
`

func TestPrometheusAbortsABadReleaseWhileItsOwnerIsKilled(t *testing.T) {
	bed.NeedLocal(t)
	install(t)
	ns := bed.Namespace(t)
	dir := bed.Prometheus(t, prometheusAddress, `{global: {scrape_interval: 1s},
  scrape_configs: [{job_name: pods, metrics_path: /cgi-bin/metrics, file_sd_configs: [{files: [pods.json], refresh_interval: 1s}]}]}`)
	var ro rollouts.Rollout
	var runs rollouts.AnalysisRunList
	await := func(what string, done func() bool) {
		t.Helper()
		testbed.Within(t, 3*time.Minute, what, func() error {
			listTargets(t, ns, filepath.Join(dir, "pods.json"))
			testbed.Must(t, bed.Client.Get(t.Context(), client.ObjectKey{Namespace: ns, Name: "web"}, &ro))
			testbed.Must(t, bed.Client.List(t.Context(), &runs, client.InNamespace(ns), client.MatchingLabels{rollouts.LabelPodTemplateHash: ro.Status.CurrentPodHash}))
			if !observed(&ro) || !done() {
				return fmt.Errorf("the Rollout is %s: %s, with the runs %+v", ro.Status.Phase, ro.Status.Message, runs.Items)
			}
			return nil
		})
	}
	result := func() rollouts.MetricResult {
		if len(runs.Items) != 1 || len(runs.Items[0].Status.MetricResults) == 0 {
			return rollouts.MetricResult{}
		}
		return runs.Items[0].Status.MetricResults[0]
	}
	deploy := func(version string, failuresPerSecond int) {
		script := image.File{Data: fmt.Appendf(nil, requestCounters, failuresPerSecond), Executable: true}
		bed.Load(t, node.Busybox(t, image.Files{"/www/cgi-bin/metrics": script}, "sh", "-c", "trap exit TERM; httpd -f -p 8080 -h /www & wait"), "measured:"+version)
		bed.Apply(t, ns, fmt.Sprintf(analysedRollout, version))
	}
	healthy := func() bool { return ro.Status.Phase == rollouts.RolloutPhaseHealthy }

	deploy("first", 0)
	await("the first version", healthy)
	deploy("good", 0)
	await("a good release to pass", func() bool { return healthy() && result().Successful > 6 && len(pods(t, ns)) == 2 })
	stable := ro.Status.StableRS

	deploy("bad", 1)
	await("the first failed measurement", func() bool { return result().Failed > 0 })
	owner := testbed.OwnerOf(fleetStatus(t), ns, "web")
	bed.KillContainer(t, fleet, owner)
	killed := time.Now()
	await("the run as the owner left it", func() bool { return true })
	if result().Phase != rollouts.AnalysisPhaseRunning {
		t.Fatalf("the analysis ended before %s was killed: %+v", owner, result())
	}
	before := result().Failed

	await("the abort", func() bool { return ro.Status.Abort })
	t.Logf("%s was killed after %d of 7 failed measurements, and the release was aborted %.1f s later", owner, before, time.Since(killed).Seconds())
	got := result()
	ratio, err := strconv.ParseFloat(strings.Trim(got.Measurements[len(got.Measurements)-1].Value, "[]"), 64)
	if got.Failed != 7 || got.Count != 7 || err != nil || ratio < 0.4 || ratio > 0.6 || !strings.Contains(ro.Status.Message, "failed (7) > failureLimit (6)") {
		t.Errorf("the Rollout says %q after %+v", ro.Status.Message, got)
	}
	await("the good version alone", func() bool {
		left := pods(t, ns)
		return len(left) == 2 && left[0].Labels[rollouts.LabelPodTemplateHash] == stable && left[1].Labels[rollouts.LabelPodTemplateHash] == stable
	})
	awaitFleet(t, 3)
}

// listTargets tells Prometheus of a namespace's pods.
func listTargets(t testing.TB, namespace, file string) {
	t.Helper()
	groups := []map[string]any{}
	for _, pod := range pods(t, namespace) {
		if pod.Status.PodIP != "" {
			groups = append(groups, map[string]any{
				"targets": []string{pod.Status.PodIP + ":8080"}, "labels": map[string]string{"hash": pod.Labels[rollouts.LabelPodTemplateHash]},
			})
		}
	}
	data, err := json.Marshal(groups)
	testbed.Must(t, err)
	testbed.Must(t, os.WriteFile(file+".new", data, 0o600))
	testbed.Must(t, os.Rename(file+".new", file))
}
