package monitoring

import "github.com/flotilla-dev/flotilla/metrics"

func applicationRow() row {
	return row{"Applications", []panel{
		{title: "By sync status", stacked: true, query: of(metrics.AppInfo).sum("sync_status")},
		{title: "By health", stacked: true, query: of(metrics.AppInfo).sum("health_status")},
		{title: "Applications by shard", stacked: true, query: of(metrics.AppInfo).sum("pod")},
		{
			title: "Applications in trouble", help: "Up to twenty that are degraded, or cannot be judged.", stacked: true,
			query: of(metrics.AppInfo, `health_status=~"Degraded|Unknown"`).op("or", of(metrics.AppInfo, `sync_status="Unknown"`)).perObject().in("topk(20, %s)"),
		},
		{
			title: "Syncs ended", help: "Since each Application came to its shard.", stacked: true,
			query: of(metrics.AppSyncs).sum("phase"),
		},
		{
			title: "Longest without a comparison", help: "It stays under the polling interval plus its jitter.", unit: "s",
			query: of(metrics.AppOldestReconcile).max("pod"),
		},
		{title: "Live objects cached", stacked: true, query: of(metrics.ClusterObjects).sum("pod")},
		{
			title: "Clusters that answer", help: "Zero if any shard cannot reach the cluster.",
			query: of(metrics.ClusterConnected).min("server"),
		},
		{
			title: "Git requests a second", stacked: true,
			query: of(metrics.GitRequests).rate("request_type"),
		},
	}}
}
