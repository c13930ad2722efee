package analysisrun

import (
	"regexp"
	"slices"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// ownDryRuns returns the templates' dryRun rules, each confined to its own template's metrics. A run has one list of
// rules, in which one template's would otherwise switch off another's gate. metrics are those of all templates, in order.
func ownDryRuns(templates []template, metrics []Metric) (rules []v1alpha1.DryRun, _ error) {
	first := 0
	for _, t := range templates {
		end := first + len(t.Metrics)
		own, others := metrics[first:end], slices.Concat(metrics[:first], metrics[end:])
		for i, rule := range t.DryRun {
			re, err := regexp.Compile(rule.MetricName)
			if err != nil {
				return nil, invalid("%s: dryRun[%d]: %w", t.name, i, err)
			}
			matches := func(m Metric) bool { return re.MatchString(m.Name) }
			switch {
			case !slices.ContainsFunc(own, matches):
				return nil, invalid("%s: dryRun[%d]: the rule matches none of this template's own metrics", t.name, i)
			case !slices.ContainsFunc(others, matches):
				rules = append(rules, rule)
				continue
			}
			for _, m := range own {
				if exact := (v1alpha1.DryRun{MetricName: "^" + regexp.QuoteMeta(m.Name) + "$"}); matches(m) && !slices.Contains(rules, exact) {
					rules = append(rules, exact)
				}
			}
		}
		first = end
	}
	return rules, nil
}
