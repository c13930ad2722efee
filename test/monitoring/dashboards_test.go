// Package monitoring runs the dashboards' and the alerts' queries on a real Prometheus that scrapes a working fleet,
// and compares what that fleet exports with the definitions.
package monitoring

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	prometheus "github.com/prometheus/client_golang/api/prometheus/v1"
	"k8s.io/apimachinery/pkg/runtime"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/metrics/monitoring"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/apptest"
)

type dashboard struct {
	Templating struct {
		List []struct{ Name, Type, Query string }
	}
	Panels []struct {
		Title, Type string
		Targets     []struct{ Expr, LegendFormat string }
	}
}

func TestQueriesFindData(t *testing.T) {
	testbed.Need(t, "prometheus")
	server := startServer(t)
	bed := testbed.New(t, apptest.With(testbed.Options{
		Level: testbed.SimulatedNodes, Replicas: 3, Args: everySeriesArgs(server), Schemes: []func(*runtime.Scheme) error{enov1.AddToScheme},
	}))
	prom := startPrometheus(t, bed)
	work(t, bed)

	dashboards, err := monitoring.Dashboards()
	testbed.Must(t, err)
	for name, data := range dashboards {
		t.Run(name, func(t *testing.T) {
			var d dashboard
			testbed.Must(t, json.Unmarshal(data, &d))
			checkPanels(t, prom, d)
		})
	}
	t.Run("alerts", func(t *testing.T) { checkAlerts(t, prom) })
	t.Run("definitions", func(t *testing.T) { checkDefinitions(t, bed, server) })
}

func checkPanels(t *testing.T, prom prometheus.API, d dashboard) {
	variables := chooseVariables(t, prom, d)
	testbed.Eventually(t, "every panel to have data", func() error {
		var errs []error
		for _, panel := range d.Panels {
			if panel.Type != "row" && len(panel.Targets) == 0 {
				errs = append(errs, fmt.Errorf("%s has no query", panel.Title))
			}
			for _, target := range panel.Targets {
				// A legend's labels must exist too, or its lines would have no names.
				query := variables.Replace(target.Expr)
				for _, label := range legendLabel.FindAllStringSubmatch(target.LegendFormat, -1) {
					query = fmt.Sprintf(`(%s) unless on (%s) vector(0)`, query, label[1])
				}
				if err := hasData(t, prom, query); err != nil {
					errs = append(errs, fmt.Errorf("%s: %w", panel.Title, err))
				}
			}
		}
		return errors.Join(errs...)
	})
}

var (
	legendLabel = regexp.MustCompile(`{{(\w+)}}`)
	labelValues = regexp.MustCompile(`^label_values\((.*), (\w+)\)$`)
	selector    = regexp.MustCompile(`\w+{[^}]*}`)
)

// chooseVariables takes each variable's first choice, as Grafana does.
func chooseVariables(t *testing.T, prom prometheus.API, d dashboard) *strings.Replacer {
	pairs := []string{"$__rate_interval", "5m"}
	for _, v := range d.Templating.List {
		if v.Type != "query" {
			continue
		}
		parts := labelValues.FindStringSubmatch(strings.NewReplacer(pairs...).Replace(v.Query))
		choices, _, err := prom.LabelValues(t.Context(), parts[2], parts[1:2], time.Time{}, time.Time{})
		if err != nil || len(choices) == 0 {
			t.Fatalf("variable %s has no choices: %v", v.Name, err)
		}
		pairs = append(pairs, "$"+v.Name, string(choices[0]))
	}
	return strings.NewReplacer(pairs...)
}

// checkAlerts covers what promtool cannot: that the rules read series which the fleet really exports.
func checkAlerts(t *testing.T, prom prometheus.API) {
	rules, err := prom.Rules(t.Context(), nil)
	testbed.Must(t, err)
	for _, rule := range rules.Groups[0].Rules {
		alert := rule.(prometheus.AlertingRule)
		if alert.Health != prometheus.RuleHealthGood {
			t.Errorf("%s: %s", alert.Name, alert.LastError)
		}
		for _, series := range selector.FindAllString(alert.Query, -1) {
			testbed.Eventually(t, "the series of "+alert.Name, func() error { return hasData(t, prom, series) })
		}
	}
}

// work gives every controller something to do, and moves slots between the scraped replicas.
func work(t *testing.T, bed *testbed.Bed) {
	manifests, err := os.ReadFile("testdata/work.yaml")
	testbed.Must(t, err)
	ns := bed.Namespace(t)
	bed.Apply(t, ns, string(manifests))
	for i := range 12 {
		bed.Apply(t, ns, fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web-%d},
  spec: {selector: {matchLabels: {app: web-%[1]d}}, strategy: {canary: {}},
    template: {metadata: {labels: {app: web-%[1]d}}, spec: {containers: [{name: web, image: "web:1"}]}}}}`, i))
	}
	bed.Flotilla(t, "rollout", "status", "-n", ns, "web-0").OK(t)
	bed.Flotilla(t, "rollout", "set-image", "-n", ns, "web-0", "web=web:2").OK(t)
	bed.Flotilla(t, "rollout", "status", "-n", ns, "web-0").OK(t)

	visitor, err := bed.Fleet.Add()
	testbed.Must(t, err)
	testbed.Must(t, bed.Fleet.WaitBalanced(t.Context()))
	visitor.Terminate()
	testbed.Must(t, bed.Fleet.WaitBalanced(t.Context()))

	// An Application's counters leave with it, so these come after the moves.
	app := apptest.New(t, bed)
	revision := app.Repo.Commit(apptest.Files{"a.yaml": apptest.ConfigMap("a", "1")})
	app.Create(apptest.Automated)
	app.WaitSynced(revision)
	app.Name = "invalid"
	app.Create("spec: {project: missing}")
}
