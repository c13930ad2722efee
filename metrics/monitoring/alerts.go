package monitoring

import (
	"strings"

	"sigs.k8s.io/yaml"
)

const runbooks = "https://github.com/flotilla-dev/flotilla/blob/main/docs/operate.md#"

type alert struct {
	name, severity, pending string
	// In expr, "$scope" stands for the fleet's matchers, and "$fleet" for the labels that name it.
	expr, summary string
}

func alerts() []alert {
	const errors = `rate(flotilla_reconciles_total{$scope,result="error"}[5m])`
	return []alert{
		{
			"FlotillaDown", "critical", "5m", `absent(flotilla_slots_held{$scope})`,
			"No replica reports metrics, so nothing may be reconciled.",
		},
		{
			// The second term catches replicas that cannot reach the API server, whose view of the fleet is stale.
			"FlotillaSlotsUnowned", "critical", "2m",
			`min by ($fleet) (flotilla_slots_unowned{$scope}) > 0 or 1024 - sum by ($fleet) (flotilla_slots_held{$scope}) == 1024`,
			"{{ $value }} slots have no owner.",
		},
		{
			"FlotillaSlotsUnserved", "warning", "15m", `max by ($fleet, controller) (flotilla_slots_unserved{$scope}) > 0`,
			"The holders of {{ $value }} slots do not run {{ $labels.controller }} in every namespace.",
		},
		{
			"FlotillaWaitsForOriginal", "warning", "15m", `max by ($fleet, by) (flotilla_controller_held{$scope,by!="freeze"}) > 0`,
			"Controllers do nothing because {{ $labels.by }} is running, or because the fleet may not look for it.",
		},
		{
			"FlotillaNoLeader", "critical", "2m", `sum by ($fleet) (flotilla_leader{$scope}) == 0`,
			"The fleet has no leader, so slots cannot move.",
		},
		{
			"FlotillaHandoverStuck", "warning", "2m", `max by ($fleet) (flotilla_slots_moving{$scope}) > 0`,
			"{{ $value }} slots are between owners.",
		},
		{
			"FlotillaImbalanced", "warning", "15m",
			`max by ($fleet) (flotilla_slots_held{$scope}) / avg by ($fleet) (flotilla_slots_held{$scope}) > 1.25`,
			`The busiest replica holds {{ printf "%.2f" $value }} times the mean number of slots.`,
		},
		{
			"FlotillaBacklog", "warning", "10m", `sum by ($fleet, pod, name) (workqueue_depth{$scope}) > 100`,
			"{{ $value }} objects wait for {{ $labels.name }} on {{ $labels.pod }}.",
		},
		{
			"FlotillaReconcileErrors", "warning", "15m",
			`sum by ($fleet, controller) (` + errors + `) / sum by ($fleet, controller) (rate(flotilla_reconciles_total{$scope}[5m])) > 0.1`,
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
	expand := strings.NewReplacer("$scope", `job="flotilla"`, "$fleet", "namespace, job")
	g := group{Name: "flotilla"}
	for _, a := range alerts() {
		g.Rules = append(g.Rules, rule{
			Alert: a.name, Expr: expand.Replace(a.expr), For: a.pending,
			Labels:      map[string]string{"severity": a.severity},
			Annotations: map[string]string{"summary": a.summary, "runbook_url": runbooks + strings.ToLower(a.name)},
		})
	}
	return yaml.Marshal(map[string][]group{"groups": {g}})
}
