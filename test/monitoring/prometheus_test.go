package monitoring

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/client_golang/api"
	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/flotilla-dev/flotilla/metrics/monitoring"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

const prometheusConfig = `
global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [alerts.yaml]
scrape_configs: [{job_name: flotilla, static_configs: %s}]
`

// startPrometheus scrapes the fleet with the labels that a ServiceMonitor would give.
func startPrometheus(t *testing.T, bed *testbed.Bed) prometheus.API {
	var targets []map[string]any
	for _, r := range bed.Fleet.Live() {
		targets = append(targets, map[string]any{
			"targets": []string{r.Address}, "labels": map[string]string{"namespace": bed.Fleet.Namespace, "pod": r.Name},
		})
	}
	static, err := json.Marshal(targets)
	testbed.Must(t, err)
	alerts, err := monitoring.Alerts()
	testbed.Must(t, err)
	testbed.Must(t, os.WriteFile(filepath.Join(bed.Dir, "alerts.yaml"), alerts, 0o600))
	testbed.Must(t, os.WriteFile(filepath.Join(bed.Dir, "prometheus.yaml"), fmt.Appendf(nil, prometheusConfig, static), 0o600))
	address, err := bed.FreeAddress()
	testbed.Must(t, err)
	cmd := exec.Command("prometheus", "--config.file=prometheus.yaml", "--storage.tsdb.path=tsdb", "--web.listen-address", address)
	cmd.Dir = bed.Dir
	server, err := bed.Run("prometheus", cmd)
	testbed.Must(t, err)
	client, err := api.NewClient(api.Config{Address: "http://" + address})
	testbed.Must(t, err)
	prom := prometheus.NewAPI(client)
	testbed.Must(t, server.Await(t.Context(), func() error {
		return hasData(t, prom, fmt.Sprint("count(flotilla_slots_held) == ", len(targets)))
	}))
	return prom
}

// hasData returns an error unless the query gives at least one number now.
func hasData(t *testing.T, prom prometheus.API, query string) error {
	result, _, err := prom.Query(t.Context(), query, time.Time{})
	if err != nil {
		return fmt.Errorf("%s: %w", query, err)
	}
	samples, _ := result.(model.Vector)
	if !slices.ContainsFunc(samples, func(s *model.Sample) bool { return !math.IsNaN(float64(s.Value)) }) {
		return fmt.Errorf("no data for %s", query)
	}
	return nil
}
