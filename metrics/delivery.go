package metrics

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
	}}
}

const objectLegend = "{{exported_namespace}}/{{name}}"

// perObject gives an object one line, whichever shards have held it.
func perObject(expr string) string { return "max by (exported_namespace, name) (" + expr + ")" }
