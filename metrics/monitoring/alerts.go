package monitoring

import (
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/metrics"
)

const runbooks = "https://github.com/flotilla-dev/flotilla/blob/main/docs/operate.md#"

type alert struct {
	name, severity, pending string
	expr                    query
	summary                 string
}

func alerts() []alert {
	// fleet gives the labels that name a fleet, and some more.
	fleet := func(more ...string) []string { return append([]string{"namespace", "job"}, more...) }
	reconciles := func(matchers ...string) query {
		return of(metrics.ReconcilesTotal, matchers...).in("rate(%s[5m])").sum(fleet("controller")...)
	}
	held := of(metrics.SlotsHeld)
	return []alert{
		{
			"FlotillaDown", "critical", "5m", held.in("absent(%s)"),
			"No replica reports metrics, so nothing may be reconciled.",
		},
		{
			// The second term catches replicas that cannot reach the API server, whose view of the fleet is stale.
			"FlotillaSlotsUnowned", "critical", "2m",
			of(metrics.SlotsUnowned).min(fleet()...).in("%s > 0").op("or", held.sum(fleet()...).in("1024 - %s == 1024")),
			"{{ $value }} slots have no owner.",
		},
		{
			"FlotillaSlotsUnserved", "warning", "15m", of(metrics.SlotsUnserved).max(fleet("controller")...).in("%s > 0"),
			"The holders of {{ $value }} slots do not run {{ $labels.controller }} in every namespace.",
		},
		{
			"FlotillaWaitsForOriginal", "warning", "15m", of(metrics.ControllerHeld, `by!="freeze"`).max(fleet("by")...).in("%s > 0"),
			"Controllers do nothing because {{ $labels.by }} is running, or because the fleet may not look for it.",
		},
		{
			"FlotillaNoLeader", "critical", "2m", of(metrics.Leader).sum(fleet()...).in("%s == 0"),
			"The fleet has no leader, so slots cannot move.",
		},
		{
			"FlotillaHandoverStuck", "warning", "2m", of(metrics.SlotsMoving).max(fleet()...).in("%s > 0"),
			"{{ $value }} slots are between owners.",
		},
		{
			"FlotillaImbalanced", "warning", "15m",
			held.max(fleet()...).op("/", held.avg(fleet()...)).in("%s > 1.25"),
			`The busiest replica holds {{ printf "%.2f" $value }} times the mean number of slots.`,
		},
		{
			"FlotillaBacklog", "warning", "10m", of(metrics.QueueDepth).sum(fleet("pod", "name")...).in("%s > 100"),
			"{{ $value }} objects wait for {{ $labels.name }} on {{ $labels.pod }}.",
		},
		{
			"FlotillaReconcileErrors", "warning", "15m",
			reconciles(`result="error"`).op("/", reconciles()).in("%s > 0.1"),
			"{{ humanizePercentage $value }} of {{ $labels.controller }}'s reconciles fail.",
		},
	}
}

// Alerts returns a Prometheus rule file for a fleet that is scraped as job="flotilla".
func Alerts() ([]byte, error) {
	type rule struct {
		Alert       string            `json:"alert"`
		Expr        string            `json:"expr"`
		For         string            `json:"for"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	}
	type group struct {
		Name  string `json:"name"`
		Rules []rule `json:"rules"`
	}
	g := group{Name: "flotilla"}
	for _, a := range alerts() {
		a.expr.check(summaryLabel, a.summary)
		g.Rules = append(g.Rules, rule{
			Alert: a.name, Expr: strings.ReplaceAll(a.expr.text, "$scope", `job="flotilla"`), For: a.pending,
			Labels:      map[string]string{"severity": a.severity},
			Annotations: map[string]string{"summary": a.summary, "runbook_url": runbooks + strings.ToLower(a.name)},
		})
	}
	return yaml.Marshal(map[string][]group{"groups": {g}})
}
