package metrics

import "github.com/prometheus/client_golang/prometheus"

// Series that Argo CD has keep its names, so that its dashboards and alerts keep working.
const (
	AppInfo             Series = "argocd_app_info"
	AppLabels           Series = "argocd_app_labels"
	AppCondition        Series = "argocd_app_condition"
	AppOrphans          Series = "argocd_app_orphaned_resources_count"
	AppSyncs            Series = "argocd_app_sync_total"
	AppSyncDuration     Series = "argocd_app_sync_duration_seconds_total"
	AppRequests         Series = "argocd_app_k8s_request_total"
	AppReconcile        Series = "argocd_app_reconcile"
	AppOldestReconcile  Series = "flotilla_application_oldest_reconcile_seconds"
	RedisUp             Series = "flotilla_argocd_redis_up"
	ClusterInfo         Series = "argocd_cluster_info"
	ClusterConnected    Series = "argocd_cluster_connection_status"
	ClusterKinds        Series = "argocd_cluster_api_resources"
	ClusterObjects      Series = "argocd_cluster_api_resource_objects"
	ClusterCacheAge     Series = "argocd_cluster_cache_age_seconds"
	ClusterEvents       Series = "argocd_cluster_events_total"
	GitRequests         Series = "argocd_git_request_total"
	GitRequestDuration  Series = "argocd_git_request_duration_seconds"
	GitLsRemoteFailures Series = "argocd_git_lsremote_fail_total"
	GitFetchFailures    Series = "argocd_git_fetch_fail_total"
	OCIRequests         Series = "argocd_oci_request_total"
	OCIRequestDuration  Series = "argocd_oci_request_duration_seconds"
	OCITagsFailures     Series = "argocd_oci_get_tags_fail_total"
	OCIResolveFailures  Series = "argocd_oci_resolve_revision_fail_total"
	OCIExtractFailures  Series = "argocd_oci_extract_fail_total"
	Renders             Series = "flotilla_renders_total"
	RenderDuration      Series = "flotilla_render_duration_seconds"
)

func applications() []Definition {
	return append(labelled([]string{"namespace", "name", "project"},
		gauge(AppInfo, "1 for each Application.", "autosync_enabled", "repo", "dest_server", "dest_namespace", "sync_status", "health_status", "operation"),
		gauge(AppLabels, "1 for each Application, with a label `label_KEY` for each key in `--metrics-application-labels`."),
		gauge(AppCondition, "An Application's conditions of the types in `--metrics-application-conditions`.", "condition"),
		gauge(AppOrphans, "Objects in an Application's destination namespace that belong to no Application."),
		counter(AppSyncs, "An Application's operations that have ended.", "dest_server", "phase", "dry_run"),
		counter(AppSyncDuration, "Seconds that an Application's ended operations took.", "dest_server"),
		counter(AppRequests, "An Application's requests to its destination.", "server", "response_code", "verb", "resource_kind", "resource_namespace", "dry_run"),
	),
		histogram(AppReconcile, prometheus.ExponentialBuckets(0.25, 2, 7), "Seconds that comparisons took.", "namespace", "dest_server"),
		gauge(AppOldestReconcile, "The longest time that one of this replica's Applications has gone without a comparison."),
		gauge(RedisUp, "1 unless the last request to Argo CD's Redis failed. It is absent if no Redis is configured."),
	)
}

func clusters() []Definition {
	return labelled([]string{"server"},
		gauge(ClusterInfo, "1 for each cluster that this replica uses.", "k8s_version", "name"),
		gauge(ClusterConnected, "1 if the cluster answers.", "k8s_version"),
		gauge(ClusterKinds, "Kinds that this replica watches in the cluster."),
		gauge(ClusterObjects, "Live objects of the cluster that this replica caches."),
		gauge(ClusterCacheAge, "Age of this replica's oldest cache of the cluster."),
		counter(ClusterEvents, "Changes to the cached objects.", "group", "kind"),
	)
}

func sources() []Definition {
	buckets := []float64{0.1, 0.25, 0.5, 1, 2, 4, 10, 20}
	return append(labelled([]string{"repo"},
		counter(GitRequests, "Requests to Git repositories.", "request_type"),
		histogram(GitRequestDuration, buckets, "Time that requests to Git repositories took.", "request_type"),
		counter(GitLsRemoteFailures, "Failed requests for a Git repository's references."),
		counter(GitFetchFailures, "Failed fetches from a Git repository."),
		counter(OCIRequests, "Requests to OCI repositories.", "request_type"),
		histogram(OCIRequestDuration, buckets, "Time that requests to OCI repositories took.", "request_type"),
		counter(OCITagsFailures, "Failed requests for an OCI repository's tags."),
		counter(OCIResolveFailures, "Failed requests for the digest of a tag."),
		counter(OCIExtractFailures, "Failed downloads from an OCI repository."),
	),
		counter(Renders, "Sources rendered, not counting those that the cache answered.", "type", "result"),
		histogram(RenderDuration, prometheus.ExponentialBuckets(0.004, 4, 8), "Time that rendering a source took, with its waits.", "type"),
	)
}
