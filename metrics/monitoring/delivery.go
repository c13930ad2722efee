package monitoring

import "github.com/flotilla-dev/flotilla/metrics"

func deliveryBoard() board {
	return board{name: "delivery", title: "Delivery", labels: fleetVariables(), rows: []row{
		{"Rollouts", []panel{
			{title: "By phase", stacked: true, query: of(metrics.RolloutInfo).sum("phase")},
			{title: "By shard", stacked: true, query: of(metrics.RolloutInfo).sum("pod")},
			{
				title: "Releases ended in the last hour", stacked: true,
				query: histogram(metrics.RolloutDuration, "count").in("increase(%s[1h])").sum("status"),
			},
			{
				title: "Release length", help: "The mean since each replica started, without waits for a person.", unit: "s",
				query: histogram(metrics.RolloutProgression, "sum").sum("status").op("/", histogram(metrics.RolloutProgression, "count").sum("status")),
			},
			{
				title: "In trouble", help: "Up to twenty Rollouts that are invalid, aborted, timed out or failing.", stacked: true,
				query: of(metrics.RolloutInfo, `phase=~"InvalidSpec|Abort|Timeout|Error"`).perObject().in("topk(20, %s)"),
			},
			{
				title: "Missing pods", help: "The ten Rollouts that are furthest below their desired replicas.",
				query: of(metrics.RolloutDesired).op("-", of(metrics.RolloutAvailable)).perObject().in("topk(10, %s)"),
			},
		}},
		{"Analyses and Experiments", []panel{
			{title: "AnalysisRuns by phase", stacked: true, query: of(metrics.RunInfo).sum("phase")},
			{title: "Experiments by phase", stacked: true, query: of(metrics.ExperimentInfo).sum("phase")},
			{
				title: "Metrics that did not pass", help: "In the runs that still exist, by provider. Errors point at the provider, failures at the release.", stacked: true,
				query: of(metrics.RunMetricPhase, `dry_run="false"`, `phase=~"Failed|Error|Inconclusive"`).in("%s == 1").sum("type", "phase"),
			},
		}},
		applicationRow(),
		{"DeploymentConfigs", []panel{
			{title: "Configs by state", stacked: true, query: of(metrics.DeploymentConfigs).sum("status")},
			{title: "Configs by shard", stacked: true, query: of(metrics.DeploymentConfigs).sum("pod")},
			{
				title: "Image tags", help: "A Stale tag keeps its last good image while imports fail. A Missing one has none.", stacked: true,
				query: of(metrics.ImageStreamTags).sum("status"),
			},
		}},
		{"Compositions", []panel{
			{title: "Compositions by status", stacked: true, query: of(metrics.Compositions).sum("status")},
			{title: "Compositions by shard", stacked: true, query: of(metrics.Compositions).sum("pod")},
			{
				title: "Waiting for a turn", help: "Held back by a cooldown, a halted rollout or the cap on syntheses.", stacked: true,
				query: of(metrics.SynthesesWaiting).sum("pod"),
			},
			{title: "Syntheses started", unit: "ops", stacked: true, query: of(metrics.SynthesesStarted).rate("cause")},
			{title: "Syntheses ended", unit: "ops", stacked: true, query: of(metrics.SynthesesEnded).rate("result")},
		}},
	}}
}
