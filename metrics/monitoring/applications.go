package monitoring

func applicationRow() row {
	return row{"Applications", []panel{
		{title: "By sync status", stacked: true, queries: one("{{sync_status}}", "sum by (sync_status) (argocd_app_info{$scope})")},
		{title: "By health", stacked: true, queries: one("{{health_status}}", "sum by (health_status) (argocd_app_info{$scope})")},
		{title: "Applications by shard", stacked: true, queries: one("{{pod}}", "sum by (pod) (argocd_app_info{$scope})")},
		{
			title: "Applications in trouble", help: "Up to twenty that are degraded, or cannot be judged.", stacked: true,
			queries: one(objectLegend, "topk(20, "+perObject(`argocd_app_info{$scope,health_status=~"Degraded|Unknown"} or argocd_app_info{$scope,sync_status="Unknown"}`)+")"),
		},
		{
			title: "Syncs ended", help: "Since each Application came to its shard.", stacked: true,
			queries: one("{{phase}}", "sum by (phase) (argocd_app_sync_total{$scope})"),
		},
		{
			title: "Longest without a comparison", help: "It stays under the polling interval plus its jitter.", unit: "s",
			queries: one("{{pod}}", "max by (pod) (flotilla_application_oldest_reconcile_seconds{$scope})"),
		},
		{title: "Live objects cached", stacked: true, queries: one("{{pod}}", "sum by (pod) (argocd_cluster_api_resource_objects{$scope})")},
		{
			title: "Clusters that answer", help: "Zero if any shard cannot reach the cluster.",
			queries: one("{{server}}", "min by (server) (argocd_cluster_connection_status{$scope})"),
		},
		{
			title: "Git requests a second", stacked: true,
			queries: one("{{request_type}}", "sum by (request_type) (rate(argocd_git_request_total{$scope}[$__rate_interval]))"),
		},
	}}
}
