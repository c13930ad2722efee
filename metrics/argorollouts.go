package metrics

import "slices"

// These are the series of Argo Rollouts, under its names, so that its dashboards and alerts keep working.
const (
	RolloutInfo               Series = "rollout_info"
	RolloutPhase              Series = "rollout_phase"
	RolloutDesired            Series = "rollout_info_replicas_desired"
	RolloutUpdated            Series = "rollout_info_replicas_updated"
	RolloutAvailable          Series = "rollout_info_replicas_available"
	RolloutUnavailable        Series = "rollout_info_replicas_unavailable"
	RolloutEvents             Series = "rollout_events_total"
	RolloutReconcile          Series = "rollout_reconcile"
	RolloutReconcileErrors    Series = "rollout_reconcile_error"
	NotificationSend          Series = "notification_send"
	NotificationSuccesses     Series = "notification_send_success"
	NotificationErrors        Series = "notification_send_error"
	RolloutDuration           Series = "rollout_duration_seconds"
	RolloutProgression        Series = "rollout_progression_duration_seconds"
	RolloutManualPause        Series = "rollout_manual_pause_duration_seconds"
	RunInfo                   Series = "analysis_run_info"
	RunPhase                  Series = "analysis_run_phase"
	RunMetricType             Series = "analysis_run_metric_type"
	RunMetricPhase            Series = "analysis_run_metric_phase"
	RunReconcile              Series = "analysis_run_reconcile"
	RunReconcileErrors        Series = "analysis_run_reconcile_error"
	TemplateInfo              Series = "analysis_template_info"
	TemplateMetricInfo        Series = "analysis_template_metric_info"
	ExperimentInfo            Series = "experiment_info"
	ExperimentPhase           Series = "experiment_phase"
	ExperimentReconcile       Series = "experiment_reconcile"
	ExperimentReconcileErrors Series = "experiment_reconcile_error"
)

func rollouts() []Definition {
	phases := []string{"Abort", "Completed", "Error", "Paused", "Progressing", "Timeout"}
	return slices.Concat(labelled([]string{"namespace", "name"},
		gauge(RolloutInfo, "1 for each Rollout.", "strategy", "traffic_router", "phase"),
		phaseGauge(RolloutPhase, phases, "1 for the phase that a Rollout is in, and 0 for the others.", "strategy"),
		gauge(RolloutDesired, "Pods that a Rollout's spec asks for."),
		gauge(RolloutUpdated, "Pods of a Rollout's current revision."),
		gauge(RolloutAvailable, "Pods of a Rollout that are available."),
		gauge(RolloutUnavailable, "Pods of a Rollout that are not available."),
		counter(RolloutEvents, "Events recorded for a Rollout.", "type", "reason"),
		histogram(RolloutReconcile, objectBuckets(), "Seconds that a Rollout's reconciles took."),
		counter(RolloutReconcileErrors, "Reconciles of a Rollout that failed."),
		histogram(NotificationSend, objectBuckets(), "Seconds that a Rollout's notifications took."),
		counter(NotificationSuccesses, "Notifications sent, by their Event.", "type", "reason"),
		counter(NotificationErrors, "Failed tries to send a notification, by its Event.", "type", "reason"),
	), labelled([]string{"status"},
		histogram(RolloutDuration, []float64{30, 60, 120, 300, 600, 1200, 1800, 3600, 7200, 14400, 28800}, "Length of releases, by how they ended."),
		histogram(RolloutProgression, []float64{30, 60, 120, 300, 600, 900, 1800, 3600}, "Length of releases without their waits for a person."),
		histogram(RolloutManualPause, []float64{0, 60, 300, 600, 1800, 3600, 7200, 14400, 28800}, "Time for which releases waited for a person."),
	))
}

func analyses() []Definition {
	phases := []string{"Successful", "Running", "Pending", "Inconclusive", "Error", "Failed"}
	return labelled([]string{"namespace", "name"},
		gauge(RunInfo, "1 for each AnalysisRun.", "phase"),
		phaseGauge(RunPhase, phases, "1 for the phase that an AnalysisRun is in, and 0 for the others."),
		gauge(RunMetricType, "1 for each metric of an AnalysisRun. The type is its provider.", "metric", "type"),
		phaseGauge(RunMetricPhase, phases, "1 for the phase that an AnalysisRun's metric is in, and 0 for the others.", "metric", "type", "dry_run"),
		histogram(RunReconcile, objectBuckets(), "Seconds that an AnalysisRun's reconciles took."),
		counter(RunReconcileErrors, "Reconciles of an AnalysisRun that failed."),
		gauge(TemplateInfo, "1 for each AnalysisTemplate and ClusterAnalysisTemplate."),
		gauge(TemplateMetricInfo, "1 for each metric of a template. The type is its provider.", "type", "metric"),
		gauge(ExperimentInfo, "1 for each Experiment.", "phase"),
		phaseGauge(ExperimentPhase, phases, "1 for the phase that an Experiment is in, and 0 for the others."),
		histogram(ExperimentReconcile, objectBuckets(), "Seconds that an Experiment's reconciles took."),
		counter(ExperimentReconcileErrors, "Reconciles of an Experiment that failed."),
	)
}
