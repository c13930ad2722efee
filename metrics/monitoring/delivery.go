package monitoring

// deliveryBoard draws on the series of single objects. Their own namespace label
// reaches Prometheus as exported_namespace, since the target's has that name.
func deliveryBoard() board {
	return board{name: "delivery", title: "Delivery", labels: fleetVariables(), rows: []row{
		{"Rollouts", []panel{
			{title: "By phase", stacked: true, queries: one("{{phase}}", "sum by (phase) (rollout_info{$scope})")},
			{title: "By shard", stacked: true, queries: one("{{pod}}", "sum by (pod) (rollout_info{$scope})")},
			{
				title: "Releases ended in the last hour", stacked: true,
				queries: one("{{status}}", "sum by (status) (increase(rollout_duration_seconds_count{$scope}[1h]))"),
			},
			{
				title: "Release length", help: "The mean since each replica started, without waits for a person.", unit: "s",
				queries: one("{{status}}", "sum by (status) (rollout_progression_duration_seconds_sum{$scope}) / sum by (status) (rollout_progression_duration_seconds_count{$scope})"),
			},
			{
				title: "In trouble", help: "Up to twenty Rollouts that are invalid, aborted, timed out or failing.", stacked: true,
				queries: one(objectLegend, "topk(20, "+perObject(`rollout_info{$scope,phase=~"InvalidSpec|Abort|Timeout|Error"}`)+")"),
			},
			{
				title: "Missing pods", help: "The ten Rollouts that are furthest below their desired replicas.",
				queries: one(objectLegend, "topk(10, "+perObject("rollout_info_replicas_desired{$scope} - rollout_info_replicas_available{$scope}")+")"),
			},
		}},
		{"Analyses and Experiments", []panel{
			{title: "AnalysisRuns by phase", stacked: true, queries: one("{{phase}}", "sum by (phase) (analysis_run_info{$scope})")},
			{title: "Experiments by phase", stacked: true, queries: one("{{phase}}", "sum by (phase) (experiment_info{$scope})")},
			{
				title: "Metrics that did not pass", help: "In the runs that still exist, by provider. Errors point at the provider, failures at the release.", stacked: true,
				queries: one("{{type}} {{phase}}", `sum by (type, phase) (analysis_run_metric_phase{$scope,dry_run="false",phase=~"Failed|Error|Inconclusive"} == 1)`),
			},
		}},
		applicationRow(),
		{"DeploymentConfigs", []panel{
			{title: "Configs by state", stacked: true, queries: one("{{status}}", "sum by (status) (flotilla_deploymentconfigs{$scope})")},
			{title: "Configs by shard", stacked: true, queries: one("{{pod}}", "sum by (pod) (flotilla_deploymentconfigs{$scope})")},
			{
				title: "Image tags", help: "A Stale tag keeps its last good image while imports fail. A Missing one has none.", stacked: true,
				queries: one("{{status}}", "sum by (status) (flotilla_imagestream_tags{$scope})"),
			},
		}},
		{"Compositions", []panel{
			{title: "Compositions by status", stacked: true, queries: one("{{status}}", "sum by (status) (flotilla_compositions{$scope})")},
			{title: "Compositions by shard", stacked: true, queries: one("{{pod}}", "sum by (pod) (flotilla_compositions{$scope})")},
			{
				title: "Waiting for a turn", help: "Held back by a cooldown, a halted rollout or the cap on syntheses.", stacked: true,
				queries: one("{{pod}}", "sum by (pod) (flotilla_syntheses_waiting{$scope})"),
			},
			{title: "Syntheses started", unit: "ops", stacked: true, queries: one("{{cause}}", rate("flotilla_syntheses_started_total{$scope}", "cause"))},
			{title: "Syntheses ended", unit: "ops", stacked: true, queries: one("{{result}}", rate("flotilla_syntheses_ended_total{$scope}", "result"))},
		}},
	}}
}

const objectLegend = "{{exported_namespace}}/{{name}}"

// perObject gives an object one line, whichever shards have held it.
func perObject(expr string) string { return "max by (exported_namespace, name) (" + expr + ")" }
