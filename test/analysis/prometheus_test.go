package analysis

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

func TestARealPrometheus(t *testing.T) {
	l := newLab(t)
	l.answer("metrics", "success_ratio{track=\"canary\"} 0.5\nsuccess_ratio{track=\"stable\"} 0.99\n")
	address, err := bed.FreeAddress()
	testbed.Must(t, err)
	bed.Prometheus(t, address, `{global: {scrape_interval: 1s}, scrape_configs: [{job_name: web, static_configs: [{targets: ["`+
		strings.TrimPrefix(l.url, "http://")+`"]}]}]}`)
	testbed.EventuallyEqual(l.t, "Prometheus has data", true, func() bool {
		answer, err := http.Get("http://" + address + "/api/v1/query?query=" + url.QueryEscape("success_ratio offset 2s"))
		testbed.Must(t, err)
		defer answer.Body.Close()
		body, err := io.ReadAll(answer.Body)
		return err == nil && strings.Contains(string(body), "canary")
	})

	cases := []struct{ condition, query, want, value string }{
		{`result[0] >= 0.95`, `'success_ratio{track="{{args.track}}"}'`, "run Successful", "[0.99]"},
		{`all(result, # >= 0.95)`, `sort(success_ratio)`, "run Failed", "[0.5,0.99]"},
		{`result == 2`, `scalar(count(success_ratio))`, "run Successful", "2"},
		{`result[0] >= 0.95`, `vector(0) / 0`, "run Failed", "[NaN]"},
		{``, `vector(0) / 0`, "run Inconclusive", "[NaN]"},
		{``, `absent_metric`, "run Inconclusive", "[]"},
		{`len(result) == 2`, `min(success_ratio), rangeQuery: {start: 'now() - duration("1500ms")', end: now(), step: 1s}`, "run Successful", "[0.5,0.5]"},
		{`result[0] >= 0.95`, `absent_metric`, "the provider returned no data", "[]"},
		{`result[0] >= 0.95`, `"sum("`, "parse error", ""},
	}
	for i, c := range cases {
		l.apply("AnalysisRun", fmt.Sprint("run-", i), `args: [{name: track, value: stable}], metrics: [{name: m, consecutiveErrorLimit: 0,
			successCondition: '`+c.condition+`', provider: {prometheus: {address: "http://`+address+`", query: `+c.query+`}}}]`)
	}
	for i, c := range cases {
		result := l.run(fmt.Sprint("run-", i), c.want).Status.MetricResults[0]
		if result.Measurements[0].Value != c.value || strings.Contains(result.Metadata["ResolvedPrometheusQuery"], "{{") {
			t.Errorf("%s: %+v", c.query, result)
		}
	}
}
